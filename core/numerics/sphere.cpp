#include "core/numerics/sphere.hpp"

#include "core/numerics/memo.hpp"
#include "core/numerics/pack.hpp"
#include "core/numerics/quadrature.hpp"

namespace riskcurve {

AngleRule::AngleRule(Index k, int panels) : power_(static_cast<double>(k - 2)) {
  const Rule rule = composite(panel_edges(0, 1, 1.000001 / panels), gauss_legendre(24));
  at_.resize(static_cast<Index>(rule.size()));
  log_weights_.resize(at_.size());
  for (Index i = 0; i < at_.size(); ++i) {
    at_[i] = rule[i].at;
    log_weights_[i] = std::log(rule[i].weight);
  }
}

void AngleRule::nodes(double kappa, double* haversine, double* log_weight) const {
  constexpr auto kSine = inverse_factorials<11>(1, 2, -1);
  const double spread = power_ + std::hypot(power_, 2 * kappa);  // at the mode, tan²ψ = (k − 2)·spread/(2κ²)
  const double mode = power_ == 0 ? 0 : std::atan2(std::sqrt(power_ * spread / 2), kappa);
  const double reach = 11 / std::sqrt(std::hypot(kappa, power_) + 1e-9);
  const double low = std::max(0.0, mode - reach), width = std::min(std::numbers::pi, mode + reach) - low;
  const double log_width = std::log(width);
  for (Index i = 0; i < size(); i += kPackSize) {
    const Pack half = (low + width * load(at_.data() + i)) / 2;
    const Pack sine = half * polynomial(half * half, kSine), h = sine * sine;
    store(haversine + i, h);
    store(log_weight + i, load(log_weights_.data() + i) + log_width +
                              power_ / 2 * logarithm(at_least(4 * h * (1 - h), 1e-300)) - 2 * kappa * h);
  }
}

std::shared_ptr<const Table> log_angle_mass(Index k) {
  static Memo<Index, Table> tables;
  return tables.get(k, [k] {
    const Table::Domain domain{
        .scale = static_cast<double>(k), .octaves = 64, .size_floor = 10 + static_cast<double>(k)};
    if (k == 1) return Table([](double kappa) { return std::log1p(std::exp(-2 * kappa)); }, domain);
    return Table(
        [rule = AngleRule(k, 4)](double kappa) {
          Vector haversines(rule.size()), log_weights(rule.size());
          rule.nodes(kappa, haversines.data(), log_weights.data());
          return log_sum(log_weights);
        },
        domain);
  });
}

}  // namespace riskcurve
