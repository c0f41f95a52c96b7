#include "core/numerics/pack_map.hpp"

#include "core/numerics/panels.hpp"

namespace riskcurve {

namespace {

/// Inputs at a time, which stay in the second cache. It is a whole number of tiles.
Index depth_for(Index lanes) { return std::max<Index>(kPanel, padded(42'000 / lanes)); }

}  // namespace

template <class Entries>
void PackMap::lay_out(const Entries& map, bool lower) {
  constexpr Index kStrip = 32;  // columns at a time, so that each cache line is read once
  tiles_.assign((map.rows() + kTile - 1) / kTile, {map.cols(), 0, 0});
  const auto for_each_piece = [&](auto visit) {
    for_each_panel(0, map.rows(), [&](Index top, Index rows) {
      for (Index col = 0; col < map.cols(); col += kStrip) {
        for (Index row = lower ? std::max(top, col) : top; row < top + rows; row += kTile)
          visit(tiles_[row / kTile], map.middleRows(row, std::min(kTile, map.rows() - row)), col,
                std::min(col + kStrip, map.cols()));
      }
    });
  };
  for_each_piece([](Tile& tile, const auto& rows, Index first, Index end) {
    if (rows.middleCols(first, end - first).cwiseAbs().sum() == 0) return;
    while (first < end && rows.col(end - 1).isZero(0)) --end;
    while (first < std::min(end, tile.first) && rows.col(first).isZero(0)) ++first;
    if (first < end) tile = {std::min(tile.first, first), end, 0};
  });
  Index size = 0;
  for (Tile& tile : tiles_) {
    tile = {std::min(tile.first, tile.end), tile.end, size};
    size += kTile * (tile.end - tile.first);
  }
  weights_.resize(kTile, size / kTile);
  for_each_piece([&](const Tile& tile, const auto& rows, Index first, Index end) {
    for (Index j = std::max(first, tile.first); j < std::min(end, tile.end); ++j) {
      double* weights = weights_.data() + tile.offset + (j - tile.first) * kTile;
      for (Index t = 0; t < kTile; ++t) weights[t] = t < rows.rows() ? rows(t, j) : 0;
    }
  });
}

PackMap::PackMap(const Matrix& map) { lay_out(map); }

PackMap PackMap::of_transpose(const Matrix& map) {
  PackMap result;
  result.lay_out(map.transpose());
  return result;
}

[[gnu::always_inline]] inline void PackMap::apply_tile(Index row, Index start, Index end, const Block& in, Block& out,
                                                       bool adding) const {
  const Tile& tile = tiles_[row / kTile];
  const Index lanes = in.rows(), first = std::clamp(start, tile.first, tile.end),
              inputs = std::clamp(end, tile.first, tile.end) - first;
  if (inputs == 0 && adding) return;
  const double* weights = weights_.data() + tile.offset + (first - tile.first) * kTile;
  Index lane = 0;
  for (; lane + Trio::kLanes <= lanes; lane += Trio::kLanes) {
    const auto input = [lanes, from = column(in, first) + lane](Index i) {
      return Trio{load(from + i * lanes), load(from + i * lanes + kPackSize), load(from + i * lanes + 2 * kPackSize)};
    };
    auto sums = summed(input, weights, inputs);
#pragma GCC unroll 4
    for (Index t = 0; t < kTile; ++t) {
      if (row + t < out.cols()) (adding ? sums[t] + Trio::from(out, lane, row + t) : sums[t]).to(out, lane, row + t);
    }
  }
  for (; lane < lanes; lane += kPackSize) {
    const auto input = [=, from = column(in, first) + lane](Index i) {
      __builtin_prefetch(weights + (i + 256) * kTile);  // so few lanes wait on memory
      return load(from + i * lanes);
    };
    auto sums = summed(input, weights, inputs);
#pragma GCC unroll 4
    for (Index t = 0; t < kTile; ++t) {
      if (row + t >= out.cols()) break;
      double* to = column(out, row + t) + lane;
      store(to, adding ? sums[t] + load(to) : sums[t]);
    }
  }
}

void PackMap::apply(const Block& in, Block out) const {
  for (Index start = 0, depth = depth_for(in.rows()); start < in.cols(); start += depth) {
    for (Index row = 0; row < out.cols(); row += kTile) apply_tile(row, start, start + depth, in, out, start > 0);
  }
}

PackSolve::PackSolve(const Matrix& lower, bool transposed)
    : reversed_(transposed), pivots_(lower.diagonal().cwiseInverse()) {
  const Index size = lower.rows(), last = size - 1;
  if (reversed_) pivots_.reverseInPlace();
  rest_.lay_out(Matrix::NullaryExpr(size, size,
                                    [&](Index i, Index j) {
                                      return j < i ? -pivots_[i] * (reversed_ ? lower(last - j, last - i) : lower(i, j))
                                                   : 0;
                                    }),
                true);
}

void PackSolve::apply(const Block& in, Block out) const {
  constexpr Index kTile = PackMap::kTile;
  const Index size = in.cols(), depth = depth_for(in.rows());
  for (Index j = 0; j < size; ++j) out.col(j) = pivots_[j] * in.col(reversed_ ? size - 1 - j : j);
  for (Index start = 0; start < size; start += depth) {
    for (Index row = start; row < size; row += kTile) {
      rest_.apply_tile(row, start, std::min(start + depth, row), out, out, true);
      if (row >= start + depth) continue;
      const auto [first, end, offset] = rest_.tiles_[row / kTile];
      for (Index j = std::max(row, first); j < end; ++j) {  // the tile's own triangle
        for (Index i = j + 1; i < std::min(row + kTile, size); ++i)
          out.col(i) += rest_.weights_(i - row, offset / kTile + j - first) * out.col(j);
      }
    }
  }
  if (reversed_) out.rowwise().reverseInPlace();
}

}  // namespace riskcurve
