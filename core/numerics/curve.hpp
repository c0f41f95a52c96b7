#pragma once

#include <vector>

#include "core/numerics/block.hpp"

namespace riskcurve {

/// A function of one variable, evaluated on many lanes at once.
class Curve {
 public:
  virtual ~Curve() = default;
  /// `count` is a multiple of kLaneMultiple. `slope` may be null; between jumps it is the derivative.
  virtual void evaluate(const double* x, Index count, double* value, double* slope, Scratch scratch) const = 0;

  static constexpr double kRoughError = 4e-9;
  /// A faster version with at most that relative error, if there is one. It must not outlive this curve.
  virtual std::unique_ptr<Curve> rough() const { return nullptr; }

  struct Point {
    double value, slope;
  };
  /// One value, outside a hot loop.
  Point at(double x) const;
};

/// Where a curve is not smooth.
struct Roughness {
  std::vector<double> breaks;  // kinks and jumps, ascending
  bool continuous = false;
};

}  // namespace riskcurve
