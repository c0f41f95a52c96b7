#pragma once

#include "core/numerics/block.hpp"

namespace riskcurve {

enum class FitCriterion { reml, ml, moments, sure };

/// Fits v in x ~ N(yβ, diag(d) + vI), for every lane at once. W = (diag(d) + vI)⁻¹ and K = W − Wy(yᵗWy)⁻¹yᵗW.
class VarianceFit {
 public:
  /// `basis` is orthonormal and spans y. The lanes of `x` are residuals from it.
  VarianceFit(FitCriterion criterion, const Vector& d, const Matrix& basis, const Block& x, Scratch& scratch);

  /// Moves every lane to its global optimum over v ≥ 0.
  void optimise(Scratch scratch);
  /// At the optimum: ∂v/∂x, by the implicit function theorem.
  void gradient(Block out, Scratch scratch);

  const Block& variance() const { return v_; }
  const Block& root_precision() const { return root_; }
  /// W^½·y, made orthonormal in each lane, side by side.
  const Block& fitted_basis() const { return fitted_; }
  /// Kx.
  const Block& score() const { return score_; }
  void multiply_by_k(const Block& in, Block out, Scratch scratch) const;

 private:
  void move_to(const Block& v, Scratch scratch);
  /// Has the sign of the derivative in v of what is minimised.
  void slope(Block out, Scratch scratch) const;
  void objective(Block out, Scratch scratch) const;
  /// Σ weights_i K_ii.
  void weighted_trace(const Vector& weights, Block out) const;
  void refine(Block low, Block high, Block slope_low, Block slope_high, Scratch scratch);

  FitCriterion criterion_;
  const Vector& d_;
  Vector d_squared_, ones_;
  const Matrix& basis_;
  Block x_, v_, root_, fitted_, lengths_, score_;
};

}  // namespace riskcurve
