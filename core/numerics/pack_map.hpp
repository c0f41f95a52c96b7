#pragma once

#include "core/numerics/trio.hpp"

namespace riskcurve {

/// A fixed matrix, laid out once for applying to packs of lanes with the sums held in registers. A general matrix
/// product would rearrange it again for every block, which takes longer than the arithmetic.
class PackMap {
 public:
  PackMap() = default;
  /// A row of `map` for each output. The zeros at either end of its rows, as in a triangular factor, cost nothing.
  explicit PackMap(const Matrix& map);
  static PackMap of_transpose(const Matrix& map);

  /// `out` has room for padded(outputs).
  [[gnu::always_inline]] void apply(const Trio* in, Trio* out) const {
    for (const Tile& tile : tiles_) {
      auto [w, x, y, z] = summed([from = in + tile.first](Index i) { return from[i]; }, weights_.data() + tile.offset,
                                 tile.end - tile.first);
      out[0] = w;
      out[1] = x;
      out[2] = y;
      out[3] = z;
      out += kTile;
    }
  }

  void apply(const Block& in, Block out) const;

 private:
  static constexpr Index kTile = 4;
  static constexpr Index kDepth = 192;  // inputs at a time, which stay in the second cache
  /// kTile outputs, which depend on the inputs from `first` up to `end`.
  struct Tile {
    Index first, end, offset;
  };

  template <class Entries>
  void lay_out(const Entries& map);
  /// Adds what one tile's inputs from `start` on give, or begins its outputs if `start` is 0.
  void add_tile(Index row, Index start, const Block& in, Block& out) const;

  /// Of trios, or of packs.
  template <class Input, class Lanes = std::invoke_result_t<Input, Index>>
  [[gnu::always_inline]] static std::array<Lanes, kTile> summed(Input input, const double* weights, Index inputs) {
    Lanes w{}, x{}, y{}, z{};
    for (Index i = 0; i < inputs; ++i, weights += kTile) {
      Lanes value = input(i);
      w += value * weights[0];
      x += value * weights[1];
      y += value * weights[2];
      z += value * weights[3];
    }
    return {w, x, y, z};
  }

  std::vector<Tile> tiles_;
  Matrix weights_;  // kTile rows
};

}  // namespace riskcurve
