#include "core/numerics/quadrature.hpp"

#include <algorithm>
#include <array>
#include <boost/math/quadrature/gauss_kronrod.hpp>
#include <list>
#include <mutex>
#include <numbers>
#include <utility>

#include "core/numerics/errors.hpp"
#include "core/numerics/spectrum.hpp"

namespace riskcurve {
namespace {

Rule legendre_by_newton(int order) {
  Rule rule;
  for (int i = 0; i < order; ++i) {
    double x = -std::cos(std::numbers::pi * (i + 0.75) / (order + 0.5));
    double slope = 0;
    for (int step = 0; step < 8; ++step) {
      double value = x, previous = 1;
      for (int k = 2; k <= order; ++k)
        previous = std::exchange(value, ((2 * k - 1) * x * value - (k - 1) * previous) / k);
      slope = order * (x * value - previous) / (x * x - 1);
      x -= value / slope;
    }
    rule.push_back({(1 + x) / 2, 1 / ((1 - x * x) * slope * slope)});
  }
  return rule;
}

/// e^x, with Eigen's floor of 1e-308 taken to be the 0 that it stands for.
Vector exp_or_zero(const Vector& x) { return (x.array() > -700).select(x.array().exp(), 0); }

struct KronrodPanel {
  double left, right;
  std::vector<LogNode> nodes;
  Vector log_mass, log_error;

  KronrodPanel(const std::function<Vector(double)>& log_integrands, double from, double to) : left(from), right(to) {
    using Kronrod = boost::math::quadrature::gauss_kronrod<double, 15>;
    using Gauss = boost::math::quadrature::gauss<double, 7>;
    const double half = (right - left) / 2;
    for (int j = -7; j <= 7; ++j) {
      const double at = left + half * (1 + std::copysign(Kronrod::abscissa()[std::abs(j)], j));
      nodes.push_back({at, std::log(half * Kronrod::weights()[std::abs(j)]), log_integrands(at)});
    }
    log_mass = log_integrals(nodes);
    Vector gauss = Vector::Zero(log_mass.size());
    for (int j = -6; j <= 6; j += 2)
      gauss += half * Gauss::weights()[std::abs(j) / 2] * exp_or_zero(nodes[j + 7].log_values - log_mass);
    log_error = log_mass.array() + (gauss.array() - 1).abs().log();
  }
};

/// Past its last panel an integrand is e^(−rate·u), so one node of weight 1/rate closes it.
void close_tail(std::vector<LogNode>& rule, const std::function<Vector(double)>& log_integrands, double end,
                double inward) {
  const Vector values = log_integrands(end);
  const double rate = log_integrands(end + inward)[0] - values[0];
  if (rate > 0 && std::isfinite(rate)) rule.push_back({end, -std::log(rate), values});
}

}  // namespace

const Rule& gauss_legendre(int order) {
  static std::array<std::once_flag, 65> once;
  static std::array<Rule, 65> rules;
  std::call_once(once.at(order), [order] { rules[order] = legendre_by_newton(order); });
  return rules[order];
}

std::vector<double> panel_edges(double low, double high, double width, const std::vector<double>& breaks) {
  std::vector<double> edges{low};
  const auto extend = [&](double end) {
    const double start = edges.back();
    const int panels = static_cast<int>(std::ceil((end - start) / width));
    for (int i = 1; i <= panels; ++i) edges.push_back(i == panels ? end : start + (end - start) * i / panels);
  };
  for (const double at : breaks) {
    if (at > low && at < high) extend(at);
  }
  extend(high);
  return edges;
}

Rule composite(const std::vector<double>& edges, const Rule& unit) {
  Rule rule;
  rule.reserve(edges.size() * unit.size());
  for (std::size_t i = 1; i < edges.size(); ++i) {
    const double width = edges[i] - edges[i - 1];
    for (const Node& node : unit) rule.push_back({edges[i - 1] + width * node.at, width * node.weight});
  }
  return rule;
}

GaussFamily::GaussFamily(const Rule& measure) : at_(measure.size()), next_(measure.size()) {
  for (Index i = 0; i < at_.size(); ++i) {
    at_[i] = measure[i].at;
    next_[i] = std::sqrt(measure[i].weight);
  }
  mass_ = next_.squaredNorm();
}

Rule GaussFamily::rule(int order) {
  while (std::ssize(basis_) < order) {
    const double norm = next_.norm();
    if (!basis_.empty() && !(norm > 1e-12 * std::abs(centres_.back()))) return {};
    if (!basis_.empty()) links_.push_back(norm);
    next_ = at_.cwiseProduct(basis_.emplace_back(next_ / norm));
    centres_.push_back(next_.dot(basis_.back()));
    for (int pass = 0; pass < 2; ++pass) {
      for (const Vector& earlier : basis_) next_ -= next_.dot(earlier) * earlier;
    }
  }
  Matrix jacobi = Matrix::Zero(order, order);
  for (int i = 0; i < order; ++i) {
    jacobi(i, i) = centres_[i];
    if (i > 0) jacobi(i, i - 1) = links_[i - 1];
  }
  Rule rule;
  for (const double x : symmetric_eigen(jacobi, false).values) {
    // Christoffel's formula keeps a tiny weight's relative accuracy, which an eigenvector would not.
    double value = 1, previous = 0, squares = 1;
    for (int i = 0; i + 1 < order; ++i) {
      previous = std::exchange(value, ((x - centres_[i]) * value - (i > 0 ? links_[i - 1] * previous : 0)) / links_[i]);
      squares += value * value;
    }
    rule.push_back({x, mass_ / squares});
  }
  return rule;
}

double log_sum(const Vector& logs) {
  const double top = logs.size() > 0 ? logs.maxCoeff() : -kInfinity;
  return top == -kInfinity ? top : top + std::log((logs.array() - top).exp().sum());
}

Vector log_integrals(const std::vector<LogNode>& rule) {
  Eigen::ArrayXd top = Eigen::ArrayXd::Constant(rule.front().log_values.size(), -1e300);
  for (const LogNode& node : rule) top = top.max(node.log_values.array() + node.log_weight);
  Eigen::ArrayXd sum = Eigen::ArrayXd::Zero(top.size());
  for (const LogNode& node : rule) sum += (node.log_values.array() + node.log_weight - top).max(-700).exp();
  return top + sum.log();
}

std::vector<LogNode> adaptive_rule(const std::function<Vector(double)>& log_integrands, const Core& core) {
  std::vector<double> edges = panel_edges(core.low, core.high, core.panel_width, core.breaks);
  for (const double reach : {4, 12, 28, 60}) {
    edges.insert(edges.begin(), core.low - reach);
    edges.push_back(core.high + reach);
  }
  std::list<KronrodPanel> panels;
  for (std::size_t i = 1; i < edges.size(); ++i) panels.emplace_back(log_integrands, edges[i - 1], edges[i]);

  for (int round = 0;; ++round) {
    std::vector<LogNode> masses;
    for (const KronrodPanel& panel : panels) masses.push_back({0, 0, panel.log_mass});
    const Vector total = log_integrals(masses);
    // Kronrod's error is far below its distance from Gauss. A huge log weight carries rounding of its own.
    const Vector allowed = total.array() + (1e-7 + 1e-14 * total.array().abs()).log();
    const auto outgrows = [&](const KronrodPanel& panel,
                              const KronrodPanel& neighbour) {  // a peak may straddle their edge
      const bool at_break = std::ranges::binary_search(core.breaks, std::max(panel.left, neighbour.left));
      return !at_break && panel.right - panel.left > 4.1 * (neighbour.right - neighbour.left) &&
             (neighbour.log_mass - total).maxCoeff() > -25;
    };
    std::vector<std::list<KronrodPanel>::iterator> to_split;
    for (auto it = panels.begin(); it != panels.end(); ++it) {
      if ((it->log_error.array() > allowed.array() && it->log_mass.array() > -1e299).any() ||
          (it != panels.begin() && outgrows(*it, *std::prev(it))) ||
          (std::next(it) != panels.end() && outgrows(*it, *std::next(it)))) {
        to_split.push_back(it);
      }
    }
    if (to_split.empty()) break;
    if (round == 80 || panels.size() > 20000) throw RunError("the quadrature over a prior does not converge");
    for (const auto it : to_split) {
      const double middle = (it->left + it->right) / 2;
      panels.emplace(it, log_integrands, it->left, middle);
      *it = KronrodPanel(log_integrands, middle, it->right);
    }
  }
  std::vector<LogNode> rule;
  close_tail(rule, log_integrands, edges.front(), 1);
  for (KronrodPanel& panel : panels) std::ranges::move(panel.nodes, std::back_inserter(rule));
  close_tail(rule, log_integrands, edges.back(), -1);
  return rule;
}

}  // namespace riskcurve
