#include "core/predictors/radial_gain.hpp"

#include "core/numerics/memo.hpp"
#include "core/numerics/pack.hpp"
#include "core/numerics/quadrature.hpp"
#include "core/numerics/special.hpp"
#include "core/numerics/sphere.hpp"

namespace riskcurve {
namespace {

/// log m(w; v) as a function of ‖w‖², up to a constant: m = ∫₀¹ u^(n−1) (v + (1 − v)u)^(k/2−1−n) exp(−u‖w‖²/2v) du.
Table log_marginal(Index k, double n, double v) {
  const double power = static_cast<double>(k) / 2 - 1 - n;
  const Table::Domain domain{.scale = (2 * n + 2) * v, .octaves = 56, .size_floor = 10 + n + std::abs(power)};
  if (power == 0) return {[=](double q) { return truncated_gamma(n, q / v).log_mass; }, domain};
  return {[=](double q) {
            const auto integrand = [&](double logit) {
              const double log_u = -std::log1p(std::exp(-logit)), u = std::exp(log_u);
              return Vector::Constant(1, (n + 1) * log_u - logit + power * std::log(v + (1 - v) * u) - u * q / (2 * v));
            };
            return log_integrals(adaptive_rule(integrand, {std::log(v) - std::log1p(q) - 6, 4, 1.5}))[0];
          },
          domain};
}

/// Λ_t(z, s²) as a function of ‖z‖²: an integral over r = ‖W‖/s, which is a noncentral χ.
struct PowerMean {
  Index k;
  double t, variance;
  std::shared_ptr<const Table> log_m;
  double knee, fine_width;  // below this r, m^t varies on that scale
  std::shared_ptr<const Table> log_angle = log_angle_mass(k);

  double operator()(double squared_length) const {
    const double mu = std::sqrt(squared_length / variance), centre = std::sqrt(mu * mu + static_cast<double>(k - 1));
    const double middle = log_m->at(variance * centre * centre).value;
    // m^t pulls the mass toward 0, but no further than its own rise can pay for.
    const double lowest = std::max(-centre, -std::sqrt(90 + 2 * t * std::max(0.0, log_m->at(0).value - middle)));
    std::vector<double> edges{lowest};
    while (edges.back() < 9)
      edges.push_back(edges.back() + std::clamp((centre + edges.back() - knee) / 2, fine_width, 2.0));
    const Rule rule = composite(edges, gauss_legendre(16));

    thread_local Arena arena;
    Scratch scratch(arena);
    const auto count = static_cast<Index>(rule.size());
    Block work = scratch.block(count, 6);
    auto offset = work.col(0), weight = work.col(1), argument = work.col(2), log_weight = work.col(3),
         value = work.col(4), tilt = work.col(5);
    for (Index i = 0; i < count; ++i) {
      offset[i] = rule[i].at;
      weight[i] = rule[i].weight;
    }
    argument = (centre + offset) * mu;
    log_angle->evaluate(argument.data(), count, log_weight.data(), nullptr, scratch);
    const double lead = centre > 0 ? static_cast<double>(k - 1) / (centre + mu) : 0;  // centre − μ
    fill(log_weight.data(), count, [&](Index i) {
      const Pack at = load(offset.data() + i);
      const Pack growth = k > 1 ? static_cast<double>(k - 1) * logarithm_one_plus(at / centre) : Pack{};
      return load(log_weight.data() + i) + logarithm(load(weight.data() + i)) + growth - (at + lead) * (at + lead) / 2;
    });
    log_weight -= log_sum(log_weight.matrix());
    weight = log_weight.exp();
    argument = variance * (centre + offset).square();
    log_m->evaluate(argument.data(), count, value.data(), nullptr, scratch);
    value -= middle;
    if (t == 0) return middle + (weight * value).sum();
    if (t * value.maxCoeff() > 5) return middle + log_sum((log_weight + t * value).matrix()) / t;
    fill(tilt.data(), count,
         [&](Index i) { return exponential_minus_one(t * load(value.data() + i)); });  // keeps its digits at small t
    return middle + std::log1p((weight * tilt).sum()) / t;
  }
};

std::shared_ptr<const Table> power_mean_table(Index k, double n, double v, double t, double variance) {
  static Memo<std::array<double, 3>, Table> marginals;
  static Memo<std::array<double, 5>, Table> tables;
  const auto dimension = static_cast<double>(k);
  return tables.get({dimension, n, v, t, variance}, [&] {
    const PowerMean mean{k,
                         t,
                         variance,
                         marginals.get({dimension, n, v}, [&] { return log_marginal(k, n, v); }),
                         std::sqrt((4 * n + 20) * v / variance),
                         2 * std::min(1.0, std::sqrt(v / (variance * std::max(t, 1.0))))};
    return Table(mean, {.scale = (2 * n + 2) * (v + variance), .octaves = 40, .size_floor = 10 + n + dimension});
  });
}

}  // namespace

RadialGain::RadialGain(Index k, double n, double rho, double alpha) {
  const auto add_term = [&](double a, double weight) {
    const double gamma = a / (rho + a), v = rho / (rho + a), kappa = a * a / (rho + a * a);
    terms_.push_back({weight / (a * a), kappa, power_mean_table(k, n, v, 1 / a, a * gamma),
                      power_mean_table(k, n, v, (1 - a) / a, kappa * v)});
  };
  // The two Λ differ by O(α²). Where that would lose the digits, ΔT is extrapolated from three larger α.
  const double least = 4e-3 * std::min(1.0, rho);
  if (alpha >= least) {
    add_term(alpha, 1);
    return;
  }
  const double x = alpha / least;
  add_term(least, (x - 2) * (x - 3) / 2);
  add_term(2 * least, -(x - 1) * (x - 3));
  add_term(3 * least, (x - 1) * (x - 2) / 2);
}

RadialGain RadialGain::rough() const {
  RadialGain faster = *this;
  for (Term& term : faster.terms_) {
    if (terms_.size() > 1 || term.weight > 4) break;  // the two Λ would cancel too far
    term.normaliser = term.normaliser->rough();
    term.overlap = term.overlap->rough();
  }
  return faster;
}

void RadialGain::add(const Lanes& lanes, const double* flat, double scale, double* out, Scratch scratch) const {
  const Index count = lanes.count;
  double *moved = scratch.lanes(count), *first = scratch.lanes(count), *second = scratch.lanes(count);
  for (const Term& term : terms_) {
    fill(moved, count, [lanes, kappa = term.kappa](Index i) {  // ‖x − κ(x − θ)‖²
      const Pack theta = lanes.theta ? load(lanes.theta + i) : splat(lanes.fixed_theta);
      return kappa * theta + (1 - kappa) * load(lanes.x + i) - kappa * (1 - kappa) * load(lanes.noise + i);
    });
    term.normaliser->evaluate(lanes.x, count, first, nullptr, scratch);
    term.overlap->evaluate(moved, count, second, nullptr, scratch);
    fill(out, count, [=, weight = term.weight](Index i) {
      return scale * load(flat + i) + weight * (load(first + i) - load(second + i));
    });
    flat = out;
    scale = 1;
  }
}

}  // namespace riskcurve
