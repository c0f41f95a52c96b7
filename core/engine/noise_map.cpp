#include "core/engine/noise_map.hpp"

namespace riskcurve {

NoiseMap::NoiseMap(const Estimator& rule, const Operator& to_noise) {
  if (!rule.first_map() || !rule.first_map()->map.map()) return;
  first_ = rule.first_map();
  const Operator of_white = first_->map * rule.model().root();
  takes_white_ = !of_white.map();
  map_ = takes_white_ ? of_white : first_->map * to_noise;
}

Block NoiseMap::of_noise(const Block& white, const Block& noise, Scratch& scratch) const {
  return first_ ? map_.apply(takes_white_ ? white : noise, scratch) : Block(nullptr, 0, 0);
}

Vector NoiseMap::of_theta(const Vector& theta) const {
  return first_ ? first_->map * Vector(theta - first_->centre) : Vector();
}

Block NoiseMap::joined(const Block& noise_part, const Vector& theta_part, Scratch& scratch) {
  Block sum = scratch.block(noise_part.rows(), noise_part.cols());
  add_to_lanes(noise_part, theta_part, sum);
  return sum;
}

}  // namespace riskcurve
