#pragma once

#include "core/numerics/pack.hpp"

namespace riskcurve {

/// A fixed matrix, laid out once for applying to packs of lanes with the sums held in registers. A general matrix
/// product would rearrange it again for every block, which takes longer than the arithmetic.
class PackMap {
 public:
  PackMap() = default;
  /// A row of `map` for each output. The zeros at either end of its rows, as in a triangular factor, cost nothing.
  explicit PackMap(const Matrix& map);

  /// One pack. `out` has room for padded(outputs) packs.
  [[gnu::always_inline]] void apply(const Pack* in, Pack* out) const {
    for (const Tile& tile : tiles_) {
      const auto sums = summed<1>(reinterpret_cast<const double*>(in + tile.first), kPackSize,
                                  weights_.data() + tile.offset, tile.end - tile.first);
#pragma GCC unroll 8
      for (Index t = 0; t < kTile; ++t) *out++ = sums[t][0];
    }
  }

  void apply(const Block& in, Block out) const;

 private:
  static constexpr Index kTile = kLaneMultiple;
  /// kTile outputs, which depend on the inputs from `first` up to `end`.
  struct Tile {
    Index first, end, offset;
  };

  template <int kPacks>
  [[gnu::always_inline]] static std::array<std::array<Pack, kPacks>, kTile> summed(const double* in, Index stride,
                                                                                   const double* weights,
                                                                                   Index inputs) {
    std::array<std::array<Pack, kPacks>, kTile> sums;
#pragma GCC unroll 24
    for (Index s = 0; s < kTile * kPacks; ++s) sums[s / kPacks][s % kPacks] = Pack{};
    for (Index i = 0; i < inputs; ++i, in += stride, weights += kTile) {
#pragma GCC unroll 24
      for (Index s = 0; s < kTile * kPacks; ++s)
        sums[s / kPacks][s % kPacks] += load(in + s % kPacks * kPackSize) * weights[s / kPacks];
    }
    return sums;
  }

  template <int kPacks>
  [[gnu::always_inline]] inline void apply_tile(const double* in, const double* weights, Index inputs, Index lanes,
                                                Index outputs, bool adding, double* out) const;

  std::vector<Tile> tiles_;
  Vector weights_;
};

}  // namespace riskcurve
