#pragma once

// Eigen's products and factorisations behind plain functions, so that each is compiled once.

#include <optional>

#include "core/numerics/block.hpp"

namespace riskcurve {

using MatrixView = Eigen::Ref<const Matrix>;

Matrix side_by_side(const MatrixView& a, const MatrixView& b);
Matrix transpose_of(const Matrix& a);
Matrix product(const MatrixView& a, const MatrixView& b);
/// aᵗb.
Matrix inner_product(const MatrixView& a, const MatrixView& b);
/// from −= ab, on one thread.
void subtract_product(Eigen::Ref<Matrix> from, const MatrixView& a, const MatrixView& b);

/// The lower factor, or nothing if it is not positive definite.
std::optional<Matrix> cholesky(const Matrix& square);
/// lower⁻¹ b.
Matrix solve_lower(const Matrix& lower, Matrix b);
/// lower⁻ᵗ b.
Matrix solve_upper(const Matrix& lower, Matrix b);

/// a = q r, where q has orthonormal columns and r is upper triangular.
struct ThinQr {
  Matrix q, r;
};
ThinQr thin_qr(const Matrix& a);

/// The b that minimises ‖y − ab‖.
Vector least_squares(const Matrix& a, const Vector& y);

/// Whether no column lies, up to rounding, in the span of those before it.
bool has_full_column_rank(const Matrix& a);

}  // namespace riskcurve
