#include "core/estimators/shapes/coordinate.hpp"
#include "core/numerics/pack.hpp"

namespace riskcurve {
namespace {

/// Inside ±λ the shift is z. Outside it is ±λ (soft) or 0 (hard).
template <bool soft>
class ThresholdShift final : public Curve {
 public:
  explicit ThresholdShift(double lambda) : lambda_(lambda) {}

  void evaluate(const double* z, Index count, double* shift, double* slope, Scratch /*scratch*/) const override {
    const double lambda = lambda_;
    fill(shift, count, [=](Index i) {
      const Pack at = load(z + i);
      return soft ? at_most(at_least(at, -lambda), lambda) : (magnitude(at) > lambda ? Pack{} : at);
    });
    if (slope) fill(slope, count, [=](Index i) { return magnitude(load(z + i)) > lambda ? Pack{} : splat(1); });
  }

 private:
  double lambda_;
};

template <bool soft>
EstimatorKind threshold_kind(const std::string& name, const std::string& summary) {
  return {name,
          summary,
          {{"lambda", "in standard deviations of each coordinate; default √(2 log p)"}},
          "lambda = 1",
          [](Options& options, const ModelPtr& model) {
            require_known_covariance(options, *model);
            const double lambda = options.has("lambda") ? options.non_negative("lambda") : universal_threshold(*model);
            return std::make_shared<CoordinateRule>(model,
                                                    CoordinateShape{std::make_shared<ThresholdShift<soft>>(lambda),
                                                                    {{-lambda, lambda}, soft || lambda == 0}});
          }};
}

}  // namespace

EstimatorKind soft_threshold_kind() {
  return threshold_kind<true>("soft-threshold", "moves each coordinate λ toward 0, and no further than 0");
}
EstimatorKind hard_threshold_kind() {
  return threshold_kind<false>("hard-threshold", "zeroes each coordinate within λ of 0");
}

}  // namespace riskcurve
