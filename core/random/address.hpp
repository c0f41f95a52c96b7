#pragma once

#include <cstdint>

#include "core/numerics/block.hpp"

namespace riskcurve {

/// What random numbers are for. Each purpose has streams of its own, so drawing for one never moves another.
enum class Purpose : std::uint64_t { noise, scale, theta, future, wishart, scramble, strata, probes };

/// Consecutive draws of one batch. Draw i of batch b is replication i · batches + b.
struct DrawRange {
  std::uint64_t seed;
  Index batch, batches;
  Index first, count;

  std::uint64_t replication(Index lane) const { return static_cast<std::uint64_t>((first + lane) * batches + batch); }
};

/// SplitMix64's finaliser, a bijection, for one word or a pack of them.
template <class Word>
constexpr Word mixed(Word x) {
  x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9ULL;
  x = (x ^ (x >> 27U)) * 0x94d049bb133111ebULL;
  return x ^ (x >> 31U);
}

/// The PCG state and increment of one replication. PCG streams that differ in a few bits are correlated, so the address
/// is hashed into both.
template <class Word>
struct StreamAddress {
  Word state, increment;

  StreamAddress(std::uint64_t seed, Purpose purpose, Word replication) {
    const std::uint64_t key = mixed(mixed(seed) + 0x9e3779b97f4a7c15ULL * (static_cast<std::uint64_t>(purpose) + 1));
    state = mixed(replication + key);
    increment = mixed(state ^ mixed(~seed)) | 1U;
  }
};

}  // namespace riskcurve
