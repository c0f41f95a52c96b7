#pragma once

#include <memory>

#include "core/numerics/table.hpp"

namespace riskcurve {

/// Where the angle ψ between a point of N_k(μe₁, I) and e₁ lies, given the point's radius r. With κ = rμ its density is
/// ∝ sin^(k−2)ψ · exp(−κ(1 − cos ψ)) on (0, π). Needs k ≥ 2.
class AngleRule {
 public:
  AngleRule(Index k, int panels);
  /// A multiple of kLaneMultiple.
  Index size() const { return at_.size(); }
  /// Writes sin²(ψ/2) and the log of the weight, which is not normalised.
  void nodes(double kappa, double* haversine, double* log_weight) const;

 private:
  double power_;  // k − 2
  Vector at_, log_weights_;
};

/// As a function of κ, and up to a constant: the log of that density's mass. It completes the density of the radius,
/// r^(k−1) exp(−(r − μ)²/2).
std::shared_ptr<const Table> log_angle_mass(Index k);

}  // namespace riskcurve
