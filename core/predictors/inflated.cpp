#include "core/predictors/predictor.hpp"

namespace riskcurve {

PredictorKind inflated_kind() {
  return {"inflated",
          "N(δ(X), Σ_y + (1 − β)Σ)",
          {kPredictedFromHelp},
          R"(estimator = "base")",
          [](Options& options, const ModelPtr& model) {
            return [model, estimator = read_base_estimator(options, *model)](double beta) {
              return normal_predictor(estimator, beta, model->covariance() * (1 - beta));
            };
          }};
}

}  // namespace riskcurve
