#pragma once

#include <array>
#include <vector>

#include "core/random/address.hpp"

namespace riskcurve {

/// Sobol' points under a nested (Owen) scramble. Each batch has a scramble of its own, drawn from PCG.
class Sobol {
 public:
  /// Where Joe and Kuo's table, as Boost ships it, ends.
  static constexpr Index kMaxDimensions = 3667;

  /// Holds at most kMaxDimensions, whatever is asked for.
  explicit Sobol(Index dimensions);
  Index dimensions() const { return static_cast<Index>(directions_.size()); }

  /// Fills `out` with the dimensions from `first_dimension` on. `range.first` is a multiple of kLaneMultiple.
  void uniforms(const DrawRange& range, Index first_dimension, Block out) const;

 private:
  std::vector<std::array<std::uint32_t, 31>> directions_;  // bit-reversed
};

}  // namespace riskcurve
