#pragma once

#include <pcg_random.hpp>

#include "core/numerics/pack.hpp"
#include "core/random/address.hpp"

namespace riskcurve {

/// One step of pcg-cpp's `setseq_rxs_m_xs_64_64`, in every lane.
[[gnu::always_inline]] inline Bits pcg_step(Bits& state, Bits increment) {
  const Bits word = (state ^ (state >> ((state >> 59U) + 5))) * pcg_detail::mcg_multiplier<std::uint64_t>::multiplier();
  state = state * pcg_detail::default_multiplier<std::uint64_t>::multiplier() + increment;
  return word ^ (word >> 43U);
}

/// The top 52 bits as a uniform in the open interval (0, 1).
inline Pack open_uniform(Bits word) {
  return from_bits((word >> 12U) | std::bit_cast<std::uint64_t>(1.0)) - (1 - 0x1p-53);
}

}  // namespace riskcurve
