#pragma once

#include <memory>

#include "core/numerics/table.hpp"

namespace riskcurve {

/// Replaces uniforms by their standard normal quantiles.
void uniforms_to_normals(double* values, Index count, Scratch scratch);

/// Turns standard normals into χ² variates of equal rank, so that every sampler need only make normals.
class ChiSquare {
 public:
  /// With `df` = 0 every variate is 0.
  explicit ChiSquare(double df);
  void from_normals(const double* normals, Index count, double* out, Scratch scratch) const;

 private:
  double df_;
  std::shared_ptr<const Table> log_ratio_;  // log(χ²/df)
};

}  // namespace riskcurve
