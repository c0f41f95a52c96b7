#pragma once

#include "core/numerics/pack.hpp"

namespace riskcurve {

/// Three packs in step. A long chain of dependent operations on one pack leaves most of the CPU idle.
/// Do not declare a local one const: GCC then keeps it in memory.
struct Trio {
  static constexpr Index kLanes = 3 * kPackSize;
  Pack a, b, c;

  static Trio of(double value) { return {splat(value), splat(value), splat(value)}; }
  /// From lane `first` of a column. Past the block's end its last pack is repeated.
  static Trio from(const Block& block, Index first, Index j) {
    const double *at = column(block, j) + first, *last = column(block, j + 1) - kPackSize;
    return {load(at), load(std::min(at + kPackSize, last)), load(std::min(at + 2 * kPackSize, last))};
  }
  void to(Block& block, Index first, Index j) const {
    double *at = column(block, j) + first, *last = column(block, j + 1) - kPackSize;
    store(at, a);
    store(std::min(at + kPackSize, last), b);
    store(std::min(at + 2 * kPackSize, last), c);
  }
};

inline Trio* trios(Scratch& scratch, Index count) {
  return reinterpret_cast<Trio*>(scratch.lanes(count * Trio::kLanes));
}

#define RISKCURVE_TRIO_OPERATOR(op)                                                                                  \
  [[gnu::always_inline]] inline Trio operator op(const Trio& x, const Trio& y) {                                     \
    return {x.a op y.a, x.b op y.b, x.c op y.c};                                                                     \
  }                                                                                                                  \
  [[gnu::always_inline]] inline Trio operator op(const Trio& x, double y) { return {x.a op y, x.b op y, x.c op y}; } \
  [[gnu::always_inline]] inline Trio operator op(double x, const Trio& y) { return {x op y.a, x op y.b, x op y.c}; }
RISKCURVE_TRIO_OPERATOR(+)
RISKCURVE_TRIO_OPERATOR(-)
RISKCURVE_TRIO_OPERATOR(*)
RISKCURVE_TRIO_OPERATOR(/)
#undef RISKCURVE_TRIO_OPERATOR

[[gnu::always_inline]] inline void operator+=(Trio& x, const Trio& y) { x = x + y; }
[[gnu::always_inline]] inline void operator-=(Trio& x, const Trio& y) { x = x - y; }
[[gnu::always_inline]] inline Trio at_least(const Trio& x, const Trio& floor) {
  return {at_least(x.a, floor.a), at_least(x.b, floor.b), at_least(x.c, floor.c)};
}
[[gnu::always_inline]] inline Trio exponential(const Trio& x) {
  return {exponential(x.a), exponential(x.b), exponential(x.c)};
}
[[gnu::always_inline]] inline Trio logarithm(const Trio& x) { return {logarithm(x.a), logarithm(x.b), logarithm(x.c)}; }

}  // namespace riskcurve
