#include "simulators/analysis/theorems.hpp"

#include <fmt/format.h>

#include "core/estimators/shapes/mixture_prior.hpp"
#include "core/estimators/shapes/scalar.hpp"

namespace riskcurve {
namespace {

constexpr double kRounding = 1e-9;

/// τ on a fine grid and on both sides of each break.
struct TauSurvey {
  bool rises_from_zero = true;
  std::optional<double> limit;

  explicit TauSurvey(const Profile& profile) {
    std::vector<double> points;
    for (int step = -1500; step <= 1750; ++step) points.push_back(std::exp(step / 50.0));
    for (const double at : profile.roughness.breaks)
      points.insert(points.end(), {at * (1 - kRounding), at * (1 + kRounding)});
    std::ranges::sort(points);
    const auto tau = [&](double s) { return s * profile.factor->at(s).value; };
    double highest = 0;
    for (const double s : points) {
      rises_from_zero = rises_from_zero && tau(s) >= highest * (1 - kRounding);
      highest = std::max(highest, tau(s));
    }
    const double far = 1e6 * points.back();
    if (std::abs(tau(far) - tau(points.back())) <= 1e-6 * std::abs(tau(far))) limit = tau(far);
  }
};

std::optional<Theorem> scalar_theorem(const Model& model, const ScalarShape& shape, const QuadraticForm& loss,
                                      double ratio) {
  const bool symmetric = shape.spherical && model.precision_multiple(loss.metric);
  const bool general = model.scale() == Scale::known && loss.b == 0;
  if (!general && (!symmetric || (loss.b > 0 && model.scale_law(shape.k).j > 0))) return std::nullopt;
  if (const auto n = shape.power; n && general) {
    const bool holds = ratio >= (*n + 2) * (1 - kRounding);
    return Theorem{holds, fmt::format("Theorem C (Berger's rule): T/λ₁ = {:.6g} is {} n + 2 = {:.6g}", ratio,
                                      holds ? "at least" : "below", *n + 2)};
  }
  const double bound = general ? 2 * (ratio - 2) : 2 * model.optimal_constant(shape.k),
               slack = kRounding * std::abs(bound);
  const TauSurvey tau(shape.profile);
  if (!tau.limit) return std::nullopt;
  if (tau.rises_from_zero && *tau.limit <= bound + slack)
    return Theorem{true, fmt::format("Baranchik's theorem: τ is non-decreasing and between 0 and {:.6g}", bound)};
  if (*tau.limit <= std::max(0.0, bound + slack)) return std::nullopt;
  return Theorem{
      false, fmt::format("Baranchik's bound is sharp: τ tends to {:.6g}, and the bound is {:.6g}", *tau.limit, bound)};
}

std::optional<Theorem> mixture_theorem(const Model& model, const MixturePrior& prior, const Operator& metric,
                                       double ratio) {
  if ((model.covariance() * metric * model.covariance()).ratio_to(prior.spread) && prior.variance.non_decreasing()) {
    const bool general = !prior.spread.is_uniform() || model.covariance().is_uniform() || prior.excess.trace() != 0;
    return Theorem{
        true, general ? "Theorem A (Berger and Robert): Q ∝ Σ⁻¹CΣ⁻¹, and the prior on the variance is non-decreasing"
                      : "Theorem B: Q ∝ Σ⁻², and the prior on the variance is non-decreasing"};
  }
  if (prior.beta_df || prior.stage_df || prior.common_density) return std::nullopt;
  const double n = prior.tail_power();
  if (!std::isfinite(n) || ratio >= (n + 2) * (1 - 1e-6)) return std::nullopt;
  return Theorem{false,
                 fmt::format("Theorem D (far from the target): T/λ₁ = {:.6g} is below n + 2 = {:.6g}", ratio, n + 2)};
}

}  // namespace

std::optional<Theorem> find_theorem(const Estimator& rule, const QuadraticForm& loss, const Geometry& geometry) {
  const Model& model = rule.model();
  if (const LinearShape* shape = rule.linear_shape()) {
    if (shape->is_mle()) return Theorem{true, "the MLE has the constant, minimax risk"};
    if (loss.metric.trace_with(shape->shrink * shape->shrink.transposed()) > 0)
      return Theorem{false, "a linear rule's bias is unbounded"};
  }
  if (const ScalarShape* shape = rule.scalar_shape()) return scalar_theorem(model, *shape, loss, geometry.trace_ratio);
  if (loss.b > 0) return std::nullopt;
  if (rule.traits().superharmonic && model.precision_multiple(loss.metric))
    return Theorem{true, "Stein's theorem: the marginal is superharmonic, and Q ∝ Σ⁻¹"};
  return rule.mixture_prior() ? mixture_theorem(model, *rule.mixture_prior(), loss.metric, geometry.trace_ratio)
                              : std::nullopt;
}

}  // namespace riskcurve
