#include "core/estimators/shapes/mixture_prior.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/numerics/dense.hpp"
#include "core/numerics/spectrum.hpp"

namespace riskcurve {
namespace {

// An exponent this near its limit is the limit, blurred by rounding or by a logarithmic factor.
constexpr double kExponentMargin = 5e-3;

/// Points of (0, ∞) that see every piece of a density.
std::vector<double> survey(const std::vector<double>& breaks) {
  std::vector<double> points;
  for (int step = -320; step <= 320; ++step) points.push_back(std::exp(step / 4.0));
  for (const double at : breaks) points.insert(points.end(), {at * (1 - 1e-9), at * (1 + 1e-9)});
  std::ranges::sort(points);
  return points;
}

/// The log-log slope, or `if_zero` where the density vanishes.
double exponent_between(const std::function<double(double)>& log, double near, double far, double if_zero) {
  const double slope = (log(far) - log(near)) / std::log(far / near);
  return log(far) == -kInfinity ? if_zero : std::round(slope * 1e6) / 1e6;
}

}  // namespace

bool ScaleDensity::non_decreasing() const {
  double highest = -kInfinity;
  for (const double v : survey(breaks)) {
    if (!(log(v) >= highest - 1e-12)) return false;
    highest = std::max(highest, log(v));
  }
  return exponent_at_infinity >= 0;
}

ScaleDensity power_of_xi(double exponent) {
  return {[exponent](double w) { return exponent * std::log1p(w); }, {}, 0, exponent};
}

ScaleDensity read_density(Options& options, const std::string& key, const std::string& variable, double origin) {
  const Formula formula = options.formula(key, variable, {});
  const auto direct = [formula, origin](double v) { return formula.log_at(origin + v); };
  ScaleDensity density{direct};
  constexpr double kResolved = 0x1p-30;  // nearer than this, origin + v loses v
  density.exponent_at_zero = origin == 0 ? exponent_between(direct, 1e-120, 1e-150, kInfinity)
                                         : exponent_between(direct, 4 * kResolved, kResolved, kInfinity);
  density.exponent_at_infinity = exponent_between(direct, 1e120, 1e150, -kInfinity);
  if (origin != 0 && std::isfinite(density.exponent_at_zero)) {
    density.log = [direct, a = density.exponent_at_zero](double v) {
      return v >= kResolved ? direct(v) : direct(kResolved) + a * std::log(v / kResolved);
    };
  }
  const Formula::Analysis analysis = formula.analyse(false);
  const double inside = origin * (1 + 1e-12);
  for (const double at : analysis.roughness.breaks) {
    if (at > inside) density.breaks.push_back(at - origin);
  }
  for (const double at : analysis.poles) {
    if (at > inside) options.refuse(key, fmt::format("is unbounded at {} = {:.6g}", variable, at));
  }
  bool somewhere_positive = false;
  for (const double v : survey(density.breaks)) {
    if (std::isnan(density.log(v)))
      options.refuse(key,
                     fmt::format("is a density, but is negative or undefined at {} = {:.3g}", variable, origin + v));
    somewhere_positive = somewhere_positive || density.log(v) > -kInfinity;
  }
  if (!somewhere_positive) options.refuse(key, "is a density, but is zero everywhere");
  if (!(density.exponent_at_zero > -1 + kExponentMargin)) {
    options.refuse(key, fmt::format("gives no posterior: it is not integrable at {} = {}, where it behaves like the "
                                    "power {:.3g}, which must be above -1",
                                    variable, origin, density.exponent_at_zero));
  }
  return density;
}

MixturePrior::MixturePrior(Target toward, ScaleDensity density)
    : target(std::move(toward)),
      centre(target.point),
      flat(target.basis()),
      proper(centre.size(), 0),
      spread(Operator::identity(centre.size())),
      excess(Operator::identity(centre.size(), 0)),
      variance(std::move(density)) {}

void MixturePrior::use_spread(const Operator& c, const Model& model) {
  spread = c;
  excess = c - model.covariance();
}

void MixturePrior::read_beta_prior(Options& options) {
  const Matrix y = target.basis();
  for (const KeyHelp& key : with_beta_keys({})) {
    if (y.cols() == 0 && options.has(key.name))
      options.refuse(key.name, "has no meaning when `toward` is a point, since there is then no β");
  }
  if (y.cols() == 0) return;
  options.exclusive("beta_covariance", "beta_precision");
  const Vector mean = options.vector("beta_mean", y.cols());
  if (options.has("beta_df")) beta_df = options.positive("beta_df");
  if (options.has("beta_covariance")) {
    proper = product(y, options.matrix("beta_covariance", y.cols(), Definite::positive).root().to_dense());
    flat.resize(y.rows(), 0);
  } else if (options.has("beta_precision")) {
    // Scaled to a unit diagonal, so that which eigenvalues count as zero does not depend on the regressors' units.
    const Matrix precision = options.matrix("beta_precision", y.cols(), Definite::semi).to_dense();
    const Vector scale = (precision.diagonal().array() > 0).select(precision.diagonal().array().rsqrt(), 1);
    const auto [values, vectors] = symmetric_eigen(scale.asDiagonal() * precision * scale.asDiagonal());
    const Matrix directions = product(y, scale.asDiagonal() * vectors);
    const Index nullity = (values.array() < 1e-12).count(), rank = y.cols() - nullity;
    flat = directions.leftCols(nullity);
    proper = directions.rightCols(rank) * values.tail(rank).cwiseSqrt().cwiseInverse().asDiagonal();
  }
  if (proper.cols() > 0) centre += product(y, mean);
}

void MixturePrior::require_posterior(Options& options, const std::string& key) const {
  if (tail_power() > kExponentMargin) return;
  const Index k = centre.size() - flat.cols();
  options.refuse(
      key,
      fmt::format(
          "gives no posterior: with k = {} directions that are not flat, the prior must fall faster than the power "
          "k/2 - 1 = {:g} at infinity, and it behaves like the power {:.3g}",
          k, static_cast<double>(k) / 2 - 1, variance.exponent_at_infinity));
}

std::vector<KeyHelp> with_beta_keys(std::vector<KeyHelp> keys) {
  keys.insert(keys.end(), {{"beta_mean", "the prior mean of the regression's β, default 0"},
                           {"beta_covariance", "its prior covariance"},
                           {"beta_precision", "or its prior precision, which may be singular; default 0, flat"},
                           {"beta_df", "makes β's prior a t with these degrees of freedom"}});
  return keys;
}

bool has_beta_key(const Options& options) {
  return std::ranges::any_of(with_beta_keys({}), [&](const KeyHelp& key) { return options.has(key.name); });
}

}  // namespace riskcurve
