#pragma once

#include "core/engine/routes/route.hpp"
#include "core/estimators/shapes/scalar.hpp"

namespace riskcurve {

/// After whitening, and turning the first residual axis toward θ, a spherical rule sees only Z ~ N(0, 1), W ~ χ²_(k−1)
/// and the ratio V of the estimated scale to the true one.
struct RadialLanes {
  Index count;
  const double* z;
  const double* along;  // noncentrality + Z, given apart because it must keep its digits near the target
  const double* across;
  const double* scale;  // V; null if the scale is known
  const double* weight;
};

/// One estimator's losses as functions of those, with every other direction integrated out exactly.
///
/// Under a prior θ ~ N(θ₀, aΣ) the lanes describe X's marginal, whose precision is B = 1/(1 + a), and θ given X is
/// integrated out too. A fixed θ is the case B = 1.
class RadialIntegrand {
 public:
  RadialIntegrand(const Tile& tile, Jobs jobs);

  const Jobs& jobs() const { return jobs_; }
  const ScalarShape& shape() const { return shape_; }
  const ScaleLaw& law() const { return law_; }
  double noncentrality(Index point) const { return std::sqrt(precision_ * distances_[point]); }
  /// The radius √(along² + W) at which S has this value.
  double radius_at(double distance, double scale) const { return std::sqrt(distance * scale * precision_); }

  void add(const RadialLanes& lanes, Index point, const Sink& sink, Scratch scratch) const;

 private:
  /// A metric H, averaged over the directions that the rule cannot tell apart.
  struct Component {
    double residual_trace, target_trace;  // tr H(I − P)Σ and tr HPΣ
    std::vector<double> along;            // n₁ = ηᵗHη/μ² at each point
  };
  struct Shrunk;
  void add_component(const RadialLanes& lanes, const Shrunk& shrunk, const Job& job, Index c,
                     const Component& component, Index point, Sum* sums, Scratch scratch) const;

  Jobs jobs_;
  const ScalarShape& shape_;
  ScaleLaw law_;
  double precision_ = 1;           // B
  std::vector<double> distances_;  // μ² at each point
  std::vector<std::vector<Component>> components_;
  bool needs_slope_ = false;
};

}  // namespace riskcurve
