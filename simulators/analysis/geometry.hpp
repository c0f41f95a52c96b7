#pragma once

#include "core/losses/loss.hpp"

namespace riskcurve {

/// Where a rule can be weakest under a loss. Directions are whitened: u stands for x = centre + Lu.
///
/// Far from its target a rule shrinks by a multiple of ΣD(x − centre). Its gain there is decided by the trace T and the
/// largest eigenvalue λ₁ of ΣQΣD, and is least along the top eigenvector.
struct Geometry {
  /// Above this many dimensions a search keeps to a few directions, and so can refute but not verify.
  static constexpr Index kMaxSearched = 200;

  Vector centre;
  double trace_ratio = 0;  // T/λ₁
  /// Eigenvectors, the top one first, each at distance 1 from the target. Of more than kMaxSearched, the top four and
  /// the last.
  Matrix principal;
  /// Those that matter besides: the ones, the first axis, and the target's own.
  Matrix notable;
  /// How far out a search goes.
  double reach = 0;

  Geometry(const Estimator& rule, const Operator& metric);
  /// An x in each row, for a u in each row.
  Matrix to_x(const Model& model, const Matrix& whitened) const;
  /// Points all over the range of a search, for a rule that takes its quadrature from them.
  Neighbourhood everywhere(const Model& model) const;
};

/// Fixed pseudo-random unit vectors, in columns.
Matrix random_directions(Index length, Index count);

}  // namespace riskcurve
