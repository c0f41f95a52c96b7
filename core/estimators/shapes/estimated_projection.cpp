#include "core/estimators/shapes/estimated_projection.hpp"

#include "core/models/model.hpp"
#include "core/numerics/pack.hpp"

namespace riskcurve {
namespace {

/// Σ_{j < count} A_ij v_j in each lane.
void row_product(const Block& wishart, Index i, Index count, const Block& v, double* out) {
  sum_columns(v.rows(), count, out, [row = column(wishart, wishart_column(i, 0)), v = v.data()](Index at, Index) {
    return load(row + at) * load(v + at);
  });
}

/// v ← A⁻¹v.
void forward_substitute(const Block& wishart, Block v, Scratch scratch) {
  Block sum = scratch.block(v.rows(), 1);
  for (Index i = 0; i < v.cols(); ++i) {
    row_product(wishart, i, i, v, sum.data());
    v.col(i) = (v.col(i) - sum.col(0)) / wishart.col(wishart_column(i, i));
  }
}

}  // namespace

Block estimated_residual(const Block& white, const Block& wishart, const Matrix& basis, double* distance,
                         Scratch& scratch) {
  const Index lanes = white.rows(), p = white.cols(), rank = basis.cols();
  Block all = scratch.block(lanes, p * (rank + 1));
  for (Index a = 0; a <= rank; ++a) {
    Block v = columns(all, a * p, p);
    if (a < rank) {
      v.rowwise() = basis.col(a).transpose().array();
    } else {
      v = white;
    }
    forward_substitute(wishart, v, scratch);
    orthogonalise_lanes(columns(all, 0, a * p), v, distance, scratch);
    if (a < rank) normalise_lanes(distance, v, scratch);
  }
  if (rank == 0) return white;
  Block residual = scratch.block(lanes, p);
  for (Index i = 0; i < p; ++i) row_product(wishart, i, i + 1, columns(all, rank * p, p), column(residual, i));
  return residual;
}

}  // namespace riskcurve
