#include <fmt/format.h>

#include "core/estimators/shapes/mixture.hpp"
#include "core/estimators/shapes/power_prior.hpp"

namespace riskcurve {
namespace {

/// C, which must leave C − Σ positive semidefinite.
Operator read_c_matrix(Options& options, const Model& model) {
  options.exclusive("c_matrix", "prior_covariance");
  const Operator& sigma = model.covariance();
  const bool direct = options.has("c_matrix");
  if (!direct && !options.has("prior_covariance")) return sigma;
  const std::string key = direct ? "c_matrix" : "prior_covariance";
  const auto p = static_cast<double>(model.length());
  const Operator given = options.matrix(key, model.length(), Definite::positive);
  Operator c = direct ? given : (sigma + given) * ((p - 2) / p);
  // A trace bounds the largest eigenvalue, and often spares a factorisation.
  const bool plainly_enough = given.is_diagonal() && given.inverse().trace_with(sigma) <= (direct ? 1 : (p - 2) / 2);
  if (!plainly_enough && !(c - sigma * (1 - 1e-9)).try_root()) {
    options.refuse(
        key, direct ? "must leave C − Σ positive semidefinite, since the prior covariance is ξC − Σ for each ξ > 1"
                    : fmt::format("is too small: the largest eigenvalue of A⁻¹Σ must be at most (p − 2)/2 = {}",
                                  (p - 2) / 2));
  }
  return c;
}

EstimatorPtr make_berger(Options& options, const ModelPtr& model) {
  require_known_covariance(options, *model);
  options.exclusive("n", "xi_prior");
  const Target target = read_toward(options, *model);
  const Operator c = read_c_matrix(options, *model);
  const double flat_n = static_cast<double>(target.residual_dimension()) / 2 - 1;
  const double n = options.number_or("n", flat_n);
  if (std::abs(n) > 1e8) options.refuse("n", "must be at most 1e8");
  if (!options.has("xi_prior") && !has_beta_key(options)) {
    if (!(n > 0))
      options.refuse("n",
                     fmt::format("is {}, and must be positive or there is no posterior; its default is (k − 2)/2", n));
    return power_prior_estimator(model, target, n, c);
  }
  MixturePrior prior(target,
                     options.has("xi_prior") ? read_density(options, "xi_prior", "xi", 1) : power_of_xi(flat_n - n));
  prior.use_spread(c, *model);
  prior.read_beta_prior(options);
  prior.require_posterior(options, options.has("xi_prior") ? "xi_prior" : "n");
  return mixture_estimator(model, std::move(prior));
}

}  // namespace

EstimatorKind berger_kind() {
  return {"berger", "the posterior mean for θ | ξ ~ N(target, ξC − Σ), ξ > 1",
          with_beta_keys({kTowardHelp,
                          {"c_matrix", "C, default Σ"},
                          {"prior_covariance", "A, for C = (Σ + A)(p − 2)/p"},
                          {"n", "ξ ∝ ξ^(k/2−1−n); default (k − 2)/2, flat"},
                          {"xi_prior", "or ξ's density, as a formula in xi"},
                          kParametersHelp}),
          "prior_covariance = 8", make_berger};
}

}  // namespace riskcurve
