#include "core/estimators/shapes/linear.hpp"

namespace riskcurve {

/// For θ ~ N(m, A): δ = x − Σ(Σ + A)⁻¹(x − m).
EstimatorKind linear_kind() {
  return {"linear",
          "the Bayes rule of a normal prior",
          {{"prior_mean", "a vector, default 0"}, {"prior_covariance", "a matrix"}},
          "prior_mean = 1\nprior_covariance = { ar1 = 0.3, scale = 2 }",
          [](Options& options, const ModelPtr& model) {
            require_known_covariance(options, *model);
            if (!options.has("prior_covariance")) options.refuse("prior_covariance", "is required");
            const Operator prior = options.matrix("prior_covariance", model->length(), Definite::semi);
            return linear_estimator(model, {options.vector("prior_mean", model->length()),
                                            model->covariance() * (model->covariance() + prior).inverse()});
          }};
}

}  // namespace riskcurve
