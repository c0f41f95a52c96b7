#include "core/estimators/shapes/linear.hpp"

namespace riskcurve {

EstimatorKind mle_kind() {
  return {"mle", "δ = X", {}, "", [](Options&, const ModelPtr& model) {
            return linear_estimator(model, {Vector::Zero(model->length()), Operator::identity(model->length(), 0)});
          }};
}

}  // namespace riskcurve
