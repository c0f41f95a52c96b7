#pragma once

// One SIMD register of doubles, and the functions that the kernels need on it. The width follows the compiler's target,
// so a Pack never crosses the library's boundary.

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "core/numerics/block.hpp"

#if defined(__AVX__)
#include <immintrin.h>
#endif

namespace riskcurve {

#if defined(__AVX512F__)
inline constexpr Index kPackSize = 8;
#elif defined(__AVX__)
inline constexpr Index kPackSize = 4;
#else
inline constexpr Index kPackSize = 2;
#endif

using Pack = double __attribute__((vector_size(kPackSize * 8)));
using Bits = std::uint64_t __attribute__((vector_size(kPackSize * 8)));

inline Pack load(const double* from) { return *reinterpret_cast<const Pack*>(from); }
inline void store(double* to, Pack value) { *reinterpret_cast<Pack*>(to) = value; }
inline Pack splat(double value) { return value - Pack{}; }
inline Bits bits_of(Pack x) { return std::bit_cast<Bits>(x); }
inline Pack from_bits(Bits x) { return std::bit_cast<Pack>(x); }
inline Pack* packs(Scratch& scratch, Index count) { return reinterpret_cast<Pack*>(scratch.lanes(count * kPackSize)); }

inline Pack lane_numbers() {
  Pack numbers{};
  for (int i = 0; i < kPackSize; ++i) numbers[i] = i;
  return numbers;
}

inline double lane_sum(Pack x) {
#if defined(__AVX512F__)
  return _mm512_reduce_add_pd(x);
#elif defined(__AVX__)
  return (x[0] + x[2]) + (x[1] + x[3]);
#else
  return x[0] + x[1];
#endif
}

inline double lane_max(Pack x) {
#if defined(__AVX512F__)
  return _mm512_reduce_max_pd(x);
#else
  double largest = x[0];
  for (int i = 1; i < kPackSize; ++i) largest = std::max(largest, x[i]);
  return largest;
#endif
}

template <class Mask>
bool any_lane(Mask mask) {
#if defined(__AVX512F__)
  return _mm512_test_epi64_mask(std::bit_cast<__m512i>(mask), std::bit_cast<__m512i>(mask)) != 0;
#elif defined(__AVX__)
  return _mm256_movemask_pd(std::bit_cast<Pack>(mask)) != 0;
#else
  return (mask[0] | mask[1]) != 0;
#endif
}

/// out[i] = value(i), a pack at a time.
template <class Value>
[[gnu::always_inline]] inline void fill(double* out, Index lanes, Value value) {
  for (Index i = 0; i < lanes; i += kPackSize) store(out + i, value(i));
}

/// out += Σ_j term(offset of the pack in column j, j).
template <class Term>
[[gnu::always_inline]] inline void add_columns_to(Index lanes, Index cols, double* out, Term term) {
  constexpr Index kColumnsAtOnce = 16;  // bounds the streams that the prefetcher must follow
  for (Index first = 0; first < cols; first += kColumnsAtOnce) {
    const Index last = std::min(cols, first + kColumnsAtOnce);
    Index i = 0;
    for (; i + 3 * kPackSize <= lanes; i += 3 * kPackSize) {  // three packs share each column's constants
      Pack a = load(out + i), b = load(out + i + kPackSize), c = load(out + i + 2 * kPackSize);
      for (Index j = first, at = first * lanes + i; j < last; ++j, at += lanes) {
        a += term(at, j);
        b += term(at + kPackSize, j);
        c += term(at + 2 * kPackSize, j);
      }
      store(out + i, a);
      store(out + i + kPackSize, b);
      store(out + i + 2 * kPackSize, c);
    }
    for (; i < lanes; i += kPackSize) {
      Pack sum = load(out + i);
      for (Index j = first; j < last; ++j) sum += term(j * lanes + i, j);
      store(out + i, sum);
    }
  }
}

template <class Term>
[[gnu::always_inline]] inline void sum_columns(Index lanes, Index cols, double* out, Term term) {
  fill(out, lanes, [](Index) { return Pack{}; });
  add_columns_to(lanes, cols, out, term);
}

// A NaN in x survives these two. GCC does not find the one instruction by itself when a bound is a constant.
#if defined(__AVX512F__)
inline Pack at_least(Pack x, Pack floor) { return _mm512_max_pd(floor, x); }
inline Pack at_most(Pack x, Pack ceiling) { return _mm512_min_pd(ceiling, x); }
#elif defined(__AVX__)
inline Pack at_least(Pack x, Pack floor) { return _mm256_max_pd(floor, x); }
inline Pack at_most(Pack x, Pack ceiling) { return _mm256_min_pd(ceiling, x); }
#else
inline Pack at_least(Pack x, Pack floor) { return floor > x ? floor : x; }
inline Pack at_most(Pack x, Pack ceiling) { return ceiling < x ? ceiling : x; }
#endif
inline Pack at_least(Pack x, double floor) { return at_least(x, splat(floor)); }
inline Pack at_most(Pack x, double ceiling) { return at_most(x, splat(ceiling)); }
inline Pack magnitude(Pack x) { return from_bits(bits_of(x) & (~0ULL >> 1U)); }

inline Pack square_root(Pack x) {
  Pack root{};
#pragma omp simd
  for (int i = 0; i < kPackSize; ++i) root[i] = std::sqrt(x[i]);
  return root;
}

/// Σ c_i x^i, as two interleaved Horner chains.
template <std::size_t N>
[[gnu::always_inline]] inline Pack polynomial(Pack x, const std::array<double, N>& c) {
  const Pack square = x * x;
  std::array<Pack, 2> chain{};
  chain[(N - 1) % 2] = splat(c[N - 1]);
  chain[(N - 2) % 2] = splat(c[N - 2]);
#pragma GCC unroll 16
  for (std::size_t i = N - 2; i > 0; --i) chain[(i - 1) % 2] = chain[(i - 1) % 2] * square + c[i - 1];
  return chain[1] * x + chain[0];
}

/// sign^i / (first + step·i)!, the Taylor coefficients of exp, sin and cos.
template <std::size_t N>
constexpr std::array<double, N> inverse_factorials(int first, int step, double sign) {
  std::array<double, N> c{};
  double term = 1;
  for (int n = 0, i = 0; i < static_cast<int>(N); term /= ++n) {
    if (n != first + step * i) continue;
    c[i++] = term;
    term *= sign;
  }
  return c;
}

/// e^x = power · (1 + excess), with x held within ±700.
struct SplitExponential {
  Pack power, excess;
};

[[gnu::always_inline]] inline SplitExponential split_exponential(Pack x) {
  constexpr double kRounder = 0x1.8p52 + 1023;  // leaves round(x / ln 2), with the exponent's bias, in the low bits
  constexpr auto kSeries = inverse_factorials<11>(1, 1, 1);
  x = at_most(at_least(x, -700), 700);
  const Pack rounded = x * std::numbers::log2e + kRounder;
  const Pack n = rounded - kRounder;
  const Pack r = x - n * std::numbers::ln2;
  return {from_bits(bits_of(rounded) << 52U), r * polynomial(r, kSeries)};
}

[[gnu::always_inline]] inline Pack exponential(Pack x) {
  auto [power, excess] = split_exponential(x);
  return power * excess + power;
}

[[gnu::always_inline]] inline Pack exponential_minus_one(Pack x) {
  auto [power, excess] = split_exponential(x);
  return power * excess + (power - 1);
}

/// log x, for positive, finite, normal x only.
[[gnu::always_inline]] inline Pack logarithm(Pack x) {
  constexpr auto kRootHalf = std::bit_cast<std::uint64_t>(std::numbers::sqrt2 / 2);
  constexpr std::array kSeries{2.0, 2. / 3, 2. / 5, 2. / 7, 2. / 9, 2. / 11, 2. / 13, 2. / 15, 2. / 17, 2. / 19};
  const Bits shifted = bits_of(x) + (std::bit_cast<std::uint64_t>(1.0) - kRootHalf);
  const Pack exponent = from_bits((shifted >> 52U) | std::bit_cast<std::uint64_t>(0x1p52)) - (0x1p52 + 1023);
  const Pack mantissa = from_bits((shifted & (~0ULL >> 12U)) + kRootHalf);
  const Pack s = (mantissa - 1) / (mantissa + 1);
  return exponent * std::numbers::ln2 + s * polynomial(s * s, kSeries);
}

/// log(1 + x), for x > −1.
inline Pack logarithm_one_plus(Pack x) {
  const Pack sum = 1 + x;
  return logarithm(sum) + (x - (sum - 1)) / sum;
}

inline Pack normal_density(Pack z) {
  return exponential(-0.5 * z * z) * (std::numbers::inv_sqrtpi / std::numbers::sqrt2);
}

}  // namespace riskcurve
