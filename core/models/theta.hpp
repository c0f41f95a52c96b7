#pragma once

#include <optional>
#include <vector>

#include "core/numerics/operator.hpp"

namespace riskcurve {

/// The values of θ at which the risk is wanted: a ray, a list, or one normal prior.
struct ThetaSet {
  Vector center;
  Vector direction;           // of unit length; empty unless this is a ray
  std::vector<double> norms;  // ‖θ − center‖ of each point
  Matrix listed;              // a point in each column; empty unless this is a list
  std::optional<Operator> prior_covariance;

  Index size() const { return static_cast<Index>(norms.size()); }
  bool is_ray() const { return direction.size() > 0; }
  bool is_list() const { return listed.size() > 0; }
  /// Under a prior, its mean.
  Vector at(Index point) const {
    if (is_ray()) return center + norms[point] * direction;
    return is_list() ? Vector(listed.col(point)) : center;
  }
};

}  // namespace riskcurve
