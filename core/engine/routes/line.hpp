#pragma once

#include "core/engine/routes/route.hpp"

namespace riskcurve {

/// origin + t · slope. An empty vector stands for zero.
struct VectorLine {
  Vector origin, slope;

  double at(Index i, double t) const {
    return (origin.size() > 0 ? origin[i] : 0) + (slope.size() > 0 ? t * slope[i] : 0);
  }
  VectorLine mapped(const Operator& map) const;
};

/// c₀ + c₁t + c₂t².
struct Parabola {
  double c0 = 0, c1 = 0, c2 = 0;

  double operator()(double t) const { return c0 + t * (c1 + t * c2); }
  /// ‖line‖² in the metric.
  static Parabola squared_length(const VectorLine& line, const Operator& metric);
};

/// Points of a tile that lie on one line, as a linear or scalar-shrinkage rule sees them. A ray is one line, and each
/// listed point is a line of its own.
struct Line {
  struct Point {
    Index index;  // in the tile
    double t;
  };
  std::vector<Point> points;
  VectorLine residual;   // FL⁻¹(θ − centre); empty for a linear rule
  VectorLine direction;  // B(θ − centre)
  Parabola distance;     // μ² = ‖residual‖²
};

/// Calls `use` with each line. t = 0 is where a line passes nearest to the target, so that its polynomials do not
/// cancel.
void for_each_line(const Tile& tile, const Estimator& estimator, const std::function<void(Line)>& use);

}  // namespace riskcurve
