#pragma once

#include "core/estimators/estimator.hpp"

namespace riskcurve {

/// δ_i = σ_i (z_i − shift(z_i)), where z_i = x_i/σ_i and σ_i² = Σ_ii.
struct CoordinateShape {
  std::shared_ptr<const Curve> shift;
  Roughness roughness;
};

class CoordinateRule : public Estimator {
 public:
  CoordinateRule(ModelPtr model, CoordinateShape shape, bool posterior_mean = false)
      : Estimator(std::move(model), {.continuous = shape.roughness.continuous, .posterior_mean = posterior_mean}),
        shape_(std::move(shape)) {}

  std::unique_ptr<Kernel> kernel(const KernelRequest& request) const override;
  const CoordinateShape* coordinate_shape() const override { return &shape_; }

 private:
  CoordinateShape shape_;
};

/// The kernel of a rule that acts on z = x/σ and whose Jacobian is diagonal.
class StandardisedKernel : public Kernel {
 public:
  StandardisedKernel(const Model& model, const KernelRequest& request);
  void apply(const Observed& observed, KernelOutput& out, Scratch scratch) const final;

 private:
  /// Writes z − δ/σ and, unless `slope` is null, each entry's derivative in its own z.
  virtual void shrink(const Block& z, Block shift, double* slope, Scratch scratch) const = 0;

  Operator covariance_, standardise_;
  Vector deviations_;
  std::vector<Vector> trace_weights_;  // diag(QΣ)
  std::vector<Entry> entries_;
};

/// √(2 log p).
double universal_threshold(const Model& model);

}  // namespace riskcurve
