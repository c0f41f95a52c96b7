#pragma once

#include "core/estimators/shapes/linear.hpp"

namespace riskcurve {

/// The factor g(S) = τ(S)/S of a scalar-shrinkage rule.
struct Profile {
  std::shared_ptr<const Curve> factor;
  Roughness roughness;
  /// s, where τ ~ S^s as S → 0. Below 1, g has a pole on the target, and the loss a heavy tail.
  double order = 1;
};

/// δ = x − g(S)·a, with a = B(x − centre), S = ‖F L⁻¹(x − centre)‖², and B = LFᵗFL⁻¹.
struct ScalarShape : LinearShape {
  Operator residual;       // F
  AffineMap to_residual;   // FL⁻¹(x − centre)
  Operator from_residual;  // takes that on to a
  Profile profile;
  Target target;
  Index k = 0;
  /// Whether S is measured in X's own covariance, so that FᵗF is a projection and the rule has its symmetry.
  bool spherical = true;
  Matrix white_basis;  // orthonormal, spanning L⁻¹ · target; for `unknown-covariance`
  /// n, if this is the posterior mean for θ | ξ ~ N(target, ξC − Σ) with ξ ∝ ξ^(k/2−1−n).
  std::optional<double> power;

  /// S is measured in the inverse of `metric`, by default of Σ.
  ScalarShape(const Model& model, Target toward, Profile g, const std::optional<Operator>& metric = std::nullopt);

  /// a, from whichever is cheaper: x − centre, or its residual.
  Block direction(const Block& centred, const Block& its_residual, Scratch& scratch) const {
    return shrink.map() ? from_residual.apply(its_residual, scratch) : shrink.apply(centred, scratch);
  }
};

class ScalarRule : public Estimator {
 public:
  ScalarRule(const ModelPtr& model, ScalarShape shape, bool posterior_mean = false);

  std::unique_ptr<Kernel> kernel(const KernelRequest& request) const override;
  const Target* target() const override { return &shape_.target; }
  const AffineMap* first_map() const override;
  const ScalarShape* scalar_shape() const override { return &shape_; }
  Fit fit(const Vector& x, const Vector& estimate) const override;

 private:
  ScalarShape shape_;
};

/// The lanes from which a scalar-shrinkage rule's reduction follows.
struct ScalarLanes {
  Index count;
  const double *distance, *factor, *slope;  // S, g and g′
};

/// out = tr(QR), given tr(QBΣ) and each lane's aᵗQa. With an estimated scale it is the value that makes SURE's usual
/// formula right for Q = Σ⁻¹.
void scalar_reduction(const ScalarLanes& lanes, const ScaleLaw& law, Index k, double trace,
                      const double* squared_direction, double* out);

/// g for τ = c, or τ = min(S, c).
Profile james_stein_profile(double c, bool positive_part);

}  // namespace riskcurve
