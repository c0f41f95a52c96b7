#include "core/numerics/table.hpp"

#include <algorithm>

#include "core/numerics/chebyshev.hpp"
#include "core/numerics/pack.hpp"

namespace riskcurve {
namespace {

/// The eight fields of each lane's piece, a pack for each field. Halves are joined as they are loaded, which is free.
[[gnu::always_inline]] inline std::array<Pack, 8> transposed_fields(const std::array<const double*, kPackSize>& rows) {
  std::array<Pack, 8> fields{};
#if defined(__AVX512F__)
#pragma GCC unroll 2
  for (int f = 0; f < 8; f += 4) {
    const auto both = [&](int lane) -> Pack {
      return _mm512_insertf64x4(_mm512_castpd256_pd512(_mm256_load_pd(rows[lane] + f)),
                                _mm256_load_pd(rows[lane + 4] + f), 1);
    };
    const auto even = [](Pack a, Pack b) { return __builtin_shufflevector(a, b, 0, 8, 2, 10, 4, 12, 6, 14); };
    const auto odd = [](Pack a, Pack b) { return __builtin_shufflevector(a, b, 1, 9, 3, 11, 5, 13, 7, 15); };
    const auto low = [](Pack a, Pack b) { return __builtin_shufflevector(a, b, 0, 1, 8, 9, 4, 5, 12, 13); };
    const auto high = [](Pack a, Pack b) { return __builtin_shufflevector(a, b, 2, 3, 10, 11, 6, 7, 14, 15); };
    const Pack a = both(0), b = both(1), c = both(2), d = both(3);
    fields[f] = low(even(a, b), even(c, d));
    fields[f + 1] = low(odd(a, b), odd(c, d));
    fields[f + 2] = high(even(a, b), even(c, d));
    fields[f + 3] = high(odd(a, b), odd(c, d));
  }
#else
#pragma GCC unroll 4
  for (int f = 0; f < 8; f += 2) {
#if defined(__AVX__)
    const auto both = [&](int lane) -> Pack { return _mm256_loadu2_m128d(rows[lane + 2] + f, rows[lane] + f); };
    fields[f] = __builtin_shufflevector(both(0), both(1), 0, 4, 2, 6);
    fields[f + 1] = __builtin_shufflevector(both(0), both(1), 1, 5, 3, 7);
#else
    fields[f] = __builtin_shufflevector(load(rows[0] + f), load(rows[1] + f), 0, 2);
    fields[f + 1] = __builtin_shufflevector(load(rows[0] + f), load(rows[1] + f), 1, 3);
#endif
  }
#endif
  return fields;
}

}  // namespace

Table::Table(std::function<double(double)> function, Domain domain)
    : function_(std::move(function)),
      scale_(std::exp2(std::floor(std::log2(domain.scale)))),
      limit_(std::ldexp(scale_, domain.octaves) * (1 - 1e-15) - scale_) {
  static const Chebyshev<kTerms> basis;
  const Sketch sketch([&](double u) { return function_(scale_ * std::expm1(u)); }, domain.octaves * std::numbers::ln2,
                      domain.size_floor);

  // Appends the piece around y = x + scale, and says whether it meets the tolerance at its edge.
  const auto fit = [&](double middle, double half, double tolerance) {
    std::array<double, kTerms + 1> u{};
    for (int j = 0; j <= kTerms; ++j) u[j] = std::log((middle + half * (j < kTerms ? basis.nodes[j] : 1)) / scale_);
    const auto sampled = sketch(u);
    std::array<double, kTerms> values{};
    std::copy_n(sampled.begin(), kTerms, values.begin());
    Piece& piece = pieces_.emplace_back(Piece{middle - scale_, basis.powers(basis.series(values))});
    double edge = 0;
    double power = 1;
    for (double& coefficient : piece.coefficients) {
      edge += coefficient;
      coefficient /= power;
      power *= half;
    }
    return std::abs(edge - sampled.back()) <= tolerance * (std::abs(edge) + domain.size_floor);
  };

  std::vector<unsigned> levels;
  for (int octave = 0; octave < domain.octaves; ++octave) {
    const double start = std::ldexp(scale_, octave);
    const std::size_t first = pieces_.size();
    for (unsigned level = 2;; ++level) {
      const std::size_t count = 1U << level;
      const double half = start / static_cast<double>(2 * count);
      bool good = true;
      for (std::size_t i = 0; good && i < count; ++i) {
        good = fit(start + half * static_cast<double>(2 * i + 1), half, 2e-14 * std::pow(1.6, level)) || level == 14;
      }
      if (good) {
        levels.push_back(level);
        break;
      }
      pieces_.resize(first);
    }
  }

  const unsigned finest = std::ranges::max(levels);
  shift_ = 52 - finest;
  for (std::uint32_t offset = 0; const unsigned level : levels) {
    for (unsigned piece = 0; piece < 1U << level; ++piece, offset += sizeof(Piece) / sizeof(double))
      offsets_.insert(offsets_.end(), 1U << (finest - level), offset);
  }
}

void Table::evaluate(const double* x, Index count, double* value, double* slope, Scratch scratch) const {
  // The pieces are found from memory, not from registers: scalar loads are cheaper than extracting lanes.
  double* keys = scratch.lanes(count);
  Pack largest{};
  fill(keys, count, [&, limit = limit_, scale = scale_, shift = Bits{} + shift_](Index i) {
    const Pack positive = at_least(Pack{}, load(x + i));  // a NaN becomes 0
    largest = at_least(largest, positive);
    return from_bits((bits_of(at_most(positive, limit) + scale) - std::bit_cast<std::uint64_t>(scale)) >> shift);
  });
  const std::uint32_t* offsets = offsets_.data();
  const double* pieces = &pieces_.front().centre;
  for (Index i = 0; i < count; i += kPackSize) {
    std::array<const double*, kPackSize> rows{};
#pragma GCC unroll 8
    for (int lane = 0; lane < kPackSize; ++lane)
      rows[lane] = pieces + offsets[std::bit_cast<std::uint64_t>(keys[i + lane])];
    auto [centre, c0, c1, c2, c3, c4, c5, c6] = transposed_fields(rows);
    const Pack t = load(x + i) - centre, tt = t * t;
    store(value + i, (c0 + c1 * t) + tt * ((c2 + c3 * t) + tt * ((c4 + c5 * t) + tt * c6)));
    if (slope) store(slope + i, (c1 + 2 * c2 * t) + tt * ((3 * c3 + 4 * c4 * t) + tt * (5 * c5 + 6 * c6 * t)));
  }
  if (lane_max(largest) <= limit_) return;
  for (Index i = 0; i < count; ++i) {
    if (!(x[i] > limit_)) continue;
    value[i] = function_(x[i]);
    if (slope) slope[i] = (function_(x[i] * (1 + 1e-5)) - function_(x[i] * (1 - 1e-5))) / (2e-5 * x[i]);
  }
}

}  // namespace riskcurve
