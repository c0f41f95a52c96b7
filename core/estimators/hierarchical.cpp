#include <fmt/format.h>

#include "core/estimators/shapes/mixture.hpp"

namespace riskcurve {
namespace {

EstimatorPtr make_hierarchical(Options& options, const ModelPtr& model) {
  require_known_covariance(options, *model);
  MixturePrior prior(read_toward(options, *model, "mean"),
                     options.has("variance_prior") ? read_density(options, "variance_prior", "v") : power_of_xi(0));
  prior.read_beta_prior(options);
  if (options.has("stage_df")) prior.stage_df = options.positive("stage_df");
  options.exclusive("common_variance", "common_variance_prior");
  if (options.has("common_variance")) prior.common_variance = options.non_negative("common_variance");
  if (options.has("common_variance_prior")) {
    prior.common_density = read_density(options, "common_variance_prior", "rho");
    if (const double power = prior.common_density->exponent_at_infinity; !(power < -1)) {
      options.refuse("common_variance_prior",
                     fmt::format("must be proper, but behaves like the power {:.3g} at infinity", power));
    }
  }
  prior.require_posterior(options, "variance_prior");
  return mixture_estimator(model, std::move(prior));
}

}  // namespace

EstimatorKind hierarchical_kind() {
  return {"hierarchical", "the posterior mean for θ ~ N(yβ, vI + ρ11ᵗ), with priors on β and v",
          with_beta_keys(
              {{"toward", R"(y: "mean" (default), "trend", { regressors = MATRIX }, or a point for no regression)"},
               {"variance_prior", R"(v's density, as a formula in v; default "1")"},
               {"stage_df", "makes θ's distribution a t with these degrees of freedom"},
               {"common_variance", "ρ, default 0"},
               {"common_variance_prior", "or ρ's density, as a formula in rho"},
               kParametersHelp}),
          "beta_mean = 1\nbeta_covariance = 4\nbeta_df = 5", make_hierarchical};
}

}  // namespace riskcurve
