#include "core/random/sobol.hpp"

#include <bit>
#include <boost/random/sobol.hpp>
#include <cstring>
#include <pcg_random.hpp>

namespace riskcurve {
namespace {

[[gnu::always_inline]] inline std::uint32_t reversed(std::uint32_t x) {
  x = (x >> 16U) | (x << 16U);
  x = ((x >> 8U) & 0x00ff00ffU) | ((x & 0x00ff00ffU) << 8U);
  x = ((x >> 4U) & 0x0f0f0f0fU) | ((x & 0x0f0f0f0fU) << 4U);
  x = ((x >> 2U) & 0x33333333U) | ((x & 0x33333333U) << 2U);
  return ((x >> 1U) & 0x55555555U) | ((x & 0x55555555U) << 1U);
}

/// A random permutation in which each bit's flip depends only on the bits below it. On reversed digits that is Owen's
/// scramble (the idea is Laine and Karras's). The first sum makes every point exactly uniform.
struct Scramble {
  std::uint32_t shift, odd, second_shift, even;
  double dither;  // the point's place below its 32nd digit

  Scramble(const DrawRange& range, Index dimension) {
    const StreamAddress address(range.seed, Purpose::scramble,
                                static_cast<std::uint64_t>(dimension * range.batches + range.batch));
    pcg_engines::setseq_rxs_m_xs_64_64 generator(address.state, address.increment);
    const std::uint64_t first = generator(), second = generator();
    shift = static_cast<std::uint32_t>(first);
    odd = static_cast<std::uint32_t>(first >> 32U) | 1U;
    second_shift = static_cast<std::uint32_t>(second);
    even = static_cast<std::uint32_t>(second >> 32U) << 1U;
    dither = (static_cast<double>(generator() >> 45U) + 0.5) * 0x1p-19;
  }

  [[gnu::always_inline]] std::uint32_t operator()(std::uint32_t x) const {
    x = (x + shift) * odd;
    x ^= x * 0x6c50b47cU;
    x += second_shift;
    x ^= x * even;
    x ^= x * 0xb82f1e52U;
    return x ^ (x * 0x8d22f6e6U);
  }
};

}  // namespace

Sobol::Sobol(Index dimensions) : directions_(std::min(dimensions, kMaxDimensions)) {
  // Boost walks in Gray-code order from point 1, so its point 2^(bit+1) − 1 is the bit's direction number.
  boost::random::sobol_engine<std::uint32_t, 32> engine(directions_.size());
  for (unsigned bit = 0; bit < directions_.front().size(); ++bit) {
    engine.seed(static_cast<std::uint32_t>((2ULL << bit) - 2));
    for (auto& numbers : directions_) numbers[bit] = reversed(engine());
  }
}

void Sobol::uniforms(const DrawRange& range, Index first_dimension, Block out) const {
  for (Index j = 0; j < out.cols(); ++j) {
    const auto& numbers = directions_[first_dimension + j];
    const Scramble scramble(range, first_dimension + j);
    const auto combined = [&](std::uint32_t index) {
      std::uint32_t point = 0;
      for (; index != 0; index &= index - 1) point ^= numbers[std::countr_zero(index)];
      return point;
    };
    // Groups of eight points follow each other in Gray-code order, one XOR apart.
    auto group = static_cast<std::uint32_t>(range.first / 8);
    std::array<std::uint32_t, 8> within{};
    for (unsigned lane = 0; lane < 8; ++lane) within[lane] = combined(lane);
    std::uint32_t base = combined((group ^ (group >> 1U)) << 3U);
    double* target = column(out, j);
    for (Index i = 0; i < out.rows(); i += 8) {
#pragma omp simd simdlen(8)
      for (int lane = 0; lane < 8; ++lane) {
        const auto centred = static_cast<std::int32_t>(reversed(scramble(base ^ within[lane])) ^ 0x80000000U);
        target[i + lane] = (centred + (0x1p31 + scramble.dither)) * 0x1p-32;
      }
      base ^= numbers[std::min(3 + std::countr_zero(++group), 30)];
    }
  }
}

}  // namespace riskcurve
