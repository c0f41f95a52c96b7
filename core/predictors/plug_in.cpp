#include "core/predictors/predictor.hpp"

namespace riskcurve {

PredictorKind plug_in_kind() {
  return {"plug-in",
          "N(δ(X), Σ_y)",
          {kPredictedFromHelp},
          R"(estimator = "base")",
          [](Options& options, const ModelPtr& model) {
            return [estimator = read_base_estimator(options, *model)](double beta) {
              return normal_predictor(estimator, beta, std::nullopt);
            };
          }};
}

}  // namespace riskcurve
