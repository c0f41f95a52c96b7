#include "core/engine/control_variates.hpp"

namespace riskcurve {

Estimate with_control_variates(const Vector& values, const std::vector<Vector>& controls) {
  const auto count = static_cast<double>(values.size());
  // An orthonormal basis of the centred controls. `origin` is where controls of 0 lie in each direction.
  struct Direction {
    Vector unit;
    double origin;
  };
  std::vector<Direction> basis;
  for (const Vector& control : controls) {
    Direction next{control.array() - control.mean(), -control.mean()};
    const double size = next.unit.norm();
    for (const Direction& known : basis) {
      const double overlap = known.unit.dot(next.unit);
      next.unit -= overlap * known.unit;
      next.origin -= overlap * known.origin;
    }
    const double left = next.unit.norm();
    // A control that others explain up to rounding has an origin far from its values.
    if (left > 1e-7 * size && std::abs(next.origin) < 3 * left) basis.push_back({next.unit / left, next.origin / left});
  }
  double intercept = values.mean();
  Eigen::ArrayXd residuals = values.array() - intercept;
  Eigen::ArrayXd leverage = Eigen::ArrayXd::Constant(values.size(), 1 / count), influence = leverage;
  for (const auto& [unit, origin] : basis) {
    const double coefficient = unit.dot(residuals.matrix());
    residuals -= coefficient * unit.array();
    intercept += coefficient * origin;
    leverage += unit.array().square();
    influence += origin * unit.array();
  }
  Eigen::ArrayXd corrected = basis.empty()
                                 ? values.array()
                                 : Eigen::ArrayXd(intercept + residuals * (1 - influence) / (1 - leverage).max(1e-6));
  // Sharing their coefficients correlates the corrected values a little, at the price of one degree of freedom each.
  const double df = count - 1 - static_cast<double>(basis.size());
  if (!basis.empty()) corrected = corrected.mean() + (corrected - corrected.mean()) * std::sqrt((count - 1) / df);
  Estimate result = from_batches({corrected.begin(), corrected.end()});
  result.df = df;
  return result;
}

}  // namespace riskcurve
