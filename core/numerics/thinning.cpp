#include "core/numerics/thinning.hpp"

#include <algorithm>

namespace riskcurve {
namespace {

constexpr int kMostNodes = 48;

/// A row for each integrand: its mass, then the first two moments of the factor at each scale.
Eigen::ArrayXXd factor_moments(const std::vector<LogNode>& rule, const Vector& log_totals,
                               const std::vector<double>& scales) {
  Eigen::ArrayXXd moments = Eigen::ArrayXXd::Zero(log_totals.size(), 1 + 2 * static_cast<Index>(scales.size()));
  Eigen::ArrayXd share;
  for (const LogNode& node : rule) {
    share = ((node.log_values - log_totals).array() + node.log_weight).max(-300).exp();
    moments.col(0) += share;
    for (Index s = 0; 2 * s + 1 < moments.cols(); ++s) {
      const double factor = scales[s] / (scales[s] + std::exp(node.at));
      moments.col(2 * s + 1) += share * factor;
      moments.col(2 * s + 2) += share * (factor * factor);
    }
  }
  return moments;
}

}  // namespace

std::vector<LogNode> thinned(std::vector<LogNode> rule, const std::function<Vector(double)>& log_integrands,
                             const Vector& log_totals, const std::vector<double>& scales, double accuracy) {
  const double negligible = std::log(std::max(accuracy * 1e-4, 1e-16));
  std::erase_if(rule, [&](const LogNode& node) {
    return !((node.log_values - log_totals).maxCoeff() + node.log_weight > negligible);
  });
  if (accuracy == 0 || rule.size() < 2) return rule;

  const auto log_mass = [](const LogNode& node) { return node.log_weight + node.log_values.mean(); };
  const LogNode& mode = *std::ranges::max_element(rule, {}, log_mass);
  // The factor or its complement, whichever is small where the mass is, and so keeps its digits.
  const double log_scale = std::log(scales.front()), side = mode.at > log_scale ? 1 : -1;
  Rule measure;
  for (const LogNode& node : rule)
    measure.push_back({1 / (1 + std::exp(side * (node.at - log_scale))), std::exp(log_mass(node) - log_mass(mode))});
  GaussFamily family(measure);

  const Eigen::ArrayXXd wanted = factor_moments(rule, log_totals, scales);
  const Eigen::ArrayXXd allowed = accuracy * (wanted.colwise() / wanted.col(0));
  for (int order = 1; order <= std::min(kMostNodes, static_cast<int>(rule.size()) - 1);
       order += order < 4 ? order : 1 + order / 16) {
    std::vector<LogNode> candidate;
    for (const Node& node : family.rule(order)) {
      if (!(node.at > 0 && node.at < 1)) return rule;
      const double at = log_scale + side * std::log((1 - node.at) / node.at);
      Vector values = log_integrands(at);
      const double log_weight = std::log(node.weight) + log_mass(mode) - values.mean();
      if (!std::isfinite(log_weight)) return rule;
      candidate.push_back({at, log_weight, std::move(values)});
    }
    if (candidate.empty()) break;
    if (((factor_moments(candidate, log_totals, scales) - wanted).abs() <= allowed).all()) return candidate;
  }
  return rule;
}

}  // namespace riskcurve
