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
  friend class PackSolve;
  static constexpr Index kTile = 4;

  /// kTile outputs, which depend on the inputs from `first` up to `end`.
  struct Tile {
    Index first, end, offset;
  };

  template <class Entries>
  void lay_out(const Entries& map, bool lower = false);
  /// What one tile's inputs from `start` up to `end` give.
  void apply_tile(Index row, Index start, Index end, const Block& in, Block& out, bool adding) const;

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

/// The inverse of a lower-triangular matrix, or of its transpose, applied by substitution. It costs no more than the
/// matrix itself, and keeps a band.
class PackSolve {
 public:
  PackSolve() = default;
  PackSolve(const Matrix& lower, bool transposed);
  void apply(const Block& in, Block out) const;

 private:
  bool reversed_ = false;  // a transpose is lower triangular when read from its far end
  Vector pivots_;          // reciprocals of the diagonal
  PackMap rest_;           // −pivot · entry, left of the diagonal
};

}  // namespace riskcurve
