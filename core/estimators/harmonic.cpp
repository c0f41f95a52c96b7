#include <fmt/format.h>

#include "core/estimators/shapes/power_prior.hpp"

namespace riskcurve {

EstimatorKind harmonic_kind() {
  return {"harmonic",
          "the posterior mean under Stein's prior, distance^(2−k)",
          {kTowardHelp},
          R"(toward = "trend")",
          [](Options& options, const ModelPtr& model) {
            require_known_covariance(options, *model);
            const Target target = read_toward(options, *model);
            const Index k = target.residual_dimension();
            if (k < 3)
              options.refuse("toward",
                             fmt::format("leaves k = {} dimensions to shrink, and the harmonic prior needs 3", k));
            return power_prior_estimator(model, target, static_cast<double>(k) / 2 - 1);
          }};
}

}  // namespace riskcurve
