#include "core/estimators/shapes/linear.hpp"

namespace riskcurve {
namespace {

class LinearKernel final : public Kernel {
 public:
  LinearKernel(const LinearShape& shape, const Model& model, const KernelRequest& request)
      : shrink_(shape.shrink),
        offset_(-(shape.shrink * shape.centre)),
        reduction_(shape.shrink * model.covariance(), request) {}

  void apply(const Observed& observed, KernelOutput& out, Scratch scratch) const override {
    add_to_lanes(shrink_.apply(observed.x, scratch), offset_, out.shift);
    out.traces.rowwise() = reduction_.traces.transpose().array();
    out.entries.rowwise() = reduction_.entries.transpose().array();
  }

 private:
  Operator shrink_;
  Vector offset_;
  ConstantReduction reduction_;
};

class LinearRule final : public Estimator {
 public:
  LinearRule(const ModelPtr& model, LinearShape shape)
      : Estimator(model, {.continuous = true, .posterior_mean = model->scale() == Scale::known}),
        shape_(std::move(shape)) {}

  std::unique_ptr<Kernel> kernel(const KernelRequest& request) const override {
    return std::make_unique<LinearKernel>(shape_, model(), request);
  }
  const LinearShape* linear_shape() const override { return &shape_; }

 private:
  LinearShape shape_;
};

}  // namespace

ConstantReduction::ConstantReduction(const Operator& a, const KernelRequest& request)
    : traces(request.metrics.size()), entries(request.entries.size()) {
  for (Index m = 0; m < traces.size(); ++m) traces[m] = request.metrics[m].trace_with(a);
  for (Index e = 0; e < entries.size(); ++e) {
    const auto [i, j] = request.entries[e];
    entries[e] = (a(i, j) + a(j, i)) / 2;
  }
}

EstimatorPtr linear_estimator(ModelPtr model, LinearShape shape) {
  return std::make_shared<LinearRule>(model, std::move(shape));
}

}  // namespace riskcurve
