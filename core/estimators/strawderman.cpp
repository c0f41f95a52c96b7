#include <fmt/format.h>

#include "core/estimators/shapes/power_prior.hpp"

namespace riskcurve {

EstimatorKind strawderman_kind() {
  return {"strawderman",
          "the posterior mean for θ | λ ~ N(target, Σ(1−λ)/λ), λ ∝ λ^(−a) on (0, 1)",
          {kTowardHelp, {"a", "below k/2 + 1; minimax from 3 − k/2 on"}},
          "a = 0.5",
          [](Options& options, const ModelPtr& model) {
            require_known_covariance(options, *model);
            const Target target = read_toward(options, *model);
            const double limit = static_cast<double>(target.residual_dimension()) / 2 + 1;
            const double n = limit - options.number("a");
            if (!(n > 0))
              options.refuse("a", fmt::format("must be below k/2 + 1 = {}, or there is no posterior", limit));
            if (n > 1e8) options.refuse("a", "must be above -1e8");
            return power_prior_estimator(model, target, n);
          }};
}

}  // namespace riskcurve
