#include <fmt/format.h>

#include "core/estimators/shapes/scalar.hpp"

namespace riskcurve {

EstimatorKind james_stein_kind() {
  return {
      "james-stein",
      "δ = X − (c/S)(X − target)",
      {kTowardHelp,
       {"c", "default: the best constant for the model"},
       {"positive_part", "never shrink past the target; default false"}},
      R"(toward = "mean")",
      [](Options& options, const ModelPtr& model) -> EstimatorPtr {
        const Target target = read_toward(options, *model);
        const Index k = target.residual_dimension();
        if (k < 3 && !options.has("c")) {
          options.refuse(
              "c",
              fmt::format(
                  "has a default only if at least 3 dimensions are shrunk, and here k = {}; give it, or raise p", k));
        }
        const double c = options.has("c") ? options.non_negative("c") : model->optimal_constant(k);
        const bool positive_part = options.flag("positive_part", false);
        if (c == 0) return linear_estimator(model, {target.point, Operator::identity(model->length(), 0)});
        return std::make_shared<ScalarRule>(model, ScalarShape(*model, target, james_stein_profile(c, positive_part)));
      }};
}

}  // namespace riskcurve
