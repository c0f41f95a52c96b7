#pragma once

#include "core/numerics/block.hpp"

namespace riskcurve {

/// Eigenvalues in ascending order, and their vectors in columns.
struct Spectrum {
  Vector values;
  Matrix vectors;
};

/// It reads the lower triangle.
Spectrum symmetric_eigen(Matrix a, bool with_vectors = true);

/// Of a symmetric tridiagonal matrix whose entries are at most about 1.
Spectrum tridiagonal_eigen(Vector diagonal, const Vector& links, bool with_vectors = true);

}  // namespace riskcurve
