#pragma once

#include "core/estimators/estimator.hpp"

namespace riskcurve {

/// A rule's dense `first_map` is affine in x = θ + noise. So it is applied once to a block's noise and once to each θ,
/// and each pair of them then costs O(p). With no dense map, every result here is empty.
class NoiseMap {
 public:
  NoiseMap() = default;
  /// `to_noise` gives the noise from the coordinates in which `of_noise` will get it.
  NoiseMap(const Estimator& rule, const Operator& to_noise);

  Block of_noise(const Block& white, const Block& noise, Scratch& scratch) const;
  Vector of_theta(const Vector& theta) const;
  /// Observed::mapped, from those two.
  static Block joined(const Block& noise_part, const Vector& theta_part, Scratch& scratch);

 private:
  const AffineMap* first_ = nullptr;
  Operator map_;
  bool takes_white_ = false;  // whether it has cancelled against Σ's root
};

}  // namespace riskcurve
