#pragma once

#include "core/numerics/pack.hpp"

namespace riskcurve {

using LaneRows = std::array<const double*, kPackSize>;

/// Four numbers from `first` on in each lane's row, as a pack for each. Halves are joined as they are loaded, which is
/// free.
[[gnu::always_inline]] inline std::array<Pack, 4> transposed(const LaneRows& rows, int first) {
#if defined(__AVX512F__)
  const auto both = [&](int lane) -> Pack {
    return _mm512_insertf64x4(_mm512_castpd256_pd512(_mm256_load_pd(rows[lane] + first)),
                              _mm256_load_pd(rows[lane + 4] + first), 1);
  };
  const auto even = [](Pack a, Pack b) { return __builtin_shufflevector(a, b, 0, 8, 2, 10, 4, 12, 6, 14); };
  const auto odd = [](Pack a, Pack b) { return __builtin_shufflevector(a, b, 1, 9, 3, 11, 5, 13, 7, 15); };
  const auto low = [](Pack a, Pack b) { return __builtin_shufflevector(a, b, 0, 1, 8, 9, 4, 5, 12, 13); };
  const auto high = [](Pack a, Pack b) { return __builtin_shufflevector(a, b, 2, 3, 10, 11, 6, 7, 14, 15); };
  const Pack a = both(0), b = both(1), c = both(2), d = both(3);
  return {low(even(a, b), even(c, d)), low(odd(a, b), odd(c, d)), high(even(a, b), even(c, d)),
          high(odd(a, b), odd(c, d))};
#elif defined(__AVX__)
  const auto both = [&](int lane, int at) -> Pack { return _mm256_loadu2_m128d(rows[lane + 2] + at, rows[lane] + at); };
  const Pack a = both(0, first), b = both(1, first), c = both(0, first + 2), d = both(1, first + 2);
  return {_mm256_unpacklo_pd(a, b), _mm256_unpackhi_pd(a, b), _mm256_unpacklo_pd(c, d), _mm256_unpackhi_pd(c, d)};
#else
  const double *a = rows[0] + first, *b = rows[1] + first;
  return {Pack{a[0], b[0]}, Pack{a[1], b[1]}, Pack{a[2], b[2]}, Pack{a[3], b[3]}};
#endif
}

}  // namespace riskcurve
