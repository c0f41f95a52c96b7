#pragma once

#include <functional>

#include "core/numerics/block.hpp"

namespace riskcurve {

/// A function's value at each row.
using BatchFunction = std::function<Vector(const Matrix& points)>;

struct Minimum {
  Vector at;
  double value = kInfinity;
  bool converged = false;
};

/// A local minimum within ±bound, by L-BFGS on central differences, and by Subplex where a jump defeats that.
/// `size` is the scale of the values, below which they are of no interest.
Minimum descend(const BatchFunction& function, const Vector& start, double bound, double size);

/// The same for a costly function that may be rough at small scales, by BOBYQA. It needs at least two variables.
Minimum descend_roughly(const BatchFunction& function, const Vector& start, double bound, double size);

}  // namespace riskcurve
