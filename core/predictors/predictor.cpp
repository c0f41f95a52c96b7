#include "core/predictors/predictor.hpp"

namespace riskcurve {

EstimatorPtr read_base_estimator(Options& options, const Model& model) {
  if (model.scale() != Scale::known || model.two_sample())
    options.refuse("kind", "predictors are defined only in the `normal` model");
  return options.estimator("estimator");
}

Scoring normal_predictor(const EstimatorPtr& estimator, double beta, const std::optional<Operator>& excess) {
  return {estimator,
          {.form = normal_divergence(beta, estimator->model().future_covariance(), beta < 1 ? excess : std::nullopt),
           .beta = beta}};
}

}  // namespace riskcurve
