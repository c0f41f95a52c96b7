#include <simulators/riskcurve.hpp>

using namespace riskcurve;

/// g(S) = c/(c + S), for δ = X − g(S)(X − target).
class DampedFactor final : public Curve {
 public:
  explicit DampedFactor(double c) : c_(c) {}

  void evaluate(const double* s, Index count, double* g, double* slope, Scratch /*scratch*/) const override {
    fill(g, count, [s, c = c_](Index i) { return c / (c + load(s + i)); });
    if (slope) fill(slope, count, [g, a = -1 / c_](Index i) { return a * load(g + i) * load(g + i); });
  }

 private:
  double c_;
};

EstimatorPtr make_damped(Options& options, const ModelPtr& model) {
  const Profile profile{std::make_shared<DampedFactor>(options.positive("c")), {.continuous = true}};
  return std::make_shared<ScalarRule>(model, ScalarShape(*model, read_toward(options, *model), profile));
}

/// Any rule at all needs only δ(x). A block has a row for each draw.
EstimatorPtr make_midrange(Options& /*options*/, const ModelPtr& model) {
  const auto rule = [](const Observed& observed, Block estimate, Scratch /*scratch*/) {
    const Block& x = observed.x;
    estimate = (0.8 * x).colwise() + 0.1 * (x.rowwise().minCoeff() + x.rowwise().maxCoeff()).eval();
  };
  return black_box_estimator(model, rule, {.continuous = true});
}

Loss make_absolute(Options& /*options*/, const ModelPtr& /*model*/) {
  return {.function = [](const Block& estimate, const Block& theta, double* out, Scratch /*scratch*/) {
    Block(out, estimate.rows(), 1) = (estimate - theta).abs().rowwise().sum();
  }};
}

RISKCURVE_PLUGIN(registry) {
  // A name, a summary, the keys, an example for the contract check, and the function that binds it to a model.
  registry.add({"damped", "shrinks by c/(c + S)", {kTowardHelp, {"c", "the constant"}}, "c = 3", make_damped});
  registry.add({"midrange", "shrinks a fifth of the way to the midrange", {}, "", make_midrange});
  registry.add({"absolute", "the sum of the absolute errors", {}, "", make_absolute});
}
