#include "core/numerics/pack_map.hpp"

#include "core/numerics/panels.hpp"

namespace riskcurve {

template <class Entries>
void PackMap::lay_out(const Entries& map) {
  constexpr Index kStrip = 32;  // columns at a time, so that each cache line is read once
  tiles_.assign((map.rows() + kTile - 1) / kTile, {map.cols(), 0, 0});
  const auto for_each_piece = [&](auto visit) {
    for_each_panel(0, map.rows(), [&](Index top, Index rows) {
      for (Index col = 0; col < map.cols(); col += kStrip) {
        for (Index row = top; row < top + rows; row += kTile)
          visit(tiles_[row / kTile], map.middleRows(row, std::min(kTile, map.rows() - row)), col,
                std::min(col + kStrip, map.cols()));
      }
    });
  };
  for_each_piece([](Tile& tile, const auto& rows, Index first, Index end) {
    while (first < end && rows.col(end - 1).isZero(0)) --end;
    while (first < std::min(end, tile.first) && rows.col(first).isZero(0)) ++first;
    if (first < end) tile = {std::min(tile.first, first), end, 0};
  });
  Index size = 0;
  for (Tile& tile : tiles_) {
    tile = {std::min(tile.first, tile.end), tile.end, size};
    size += kTile * (tile.end - tile.first);
  }
  weights_ = new_matrix(kTile, size / kTile);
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

[[gnu::always_inline]] inline void PackMap::add_tile(Index row, Index start, const Block& in, Block& out) const {
  const Tile& tile = tiles_[row / kTile];
  const Index lanes = in.rows(), first = std::clamp(start, tile.first, tile.end),
              inputs = std::clamp(start + kDepth, tile.first, tile.end) - first;
  if (inputs == 0 && start > 0) return;
  const double* weights = weights_.data() + tile.offset + (first - tile.first) * kTile;
  Index lane = 0;
  for (; lane + Trio::kLanes <= lanes; lane += Trio::kLanes) {
    const auto input = [lanes, from = column(in, first) + lane](Index i) {
      return Trio{load(from + i * lanes), load(from + i * lanes + kPackSize), load(from + i * lanes + 2 * kPackSize)};
    };
    auto sums = summed(input, weights, inputs);
#pragma GCC unroll 4
    for (Index t = 0; t < kTile; ++t) {
      if (row + t < out.cols()) (start > 0 ? sums[t] + Trio::from(out, lane, row + t) : sums[t]).to(out, lane, row + t);
    }
  }
  for (; lane < lanes; lane += kPackSize) {
    auto sums =
        summed([lanes, from = column(in, first) + lane](Index i) { return load(from + i * lanes); }, weights, inputs);
#pragma GCC unroll 4
    for (Index t = 0; t < kTile; ++t) {
      if (row + t >= out.cols()) break;
      double* to = column(out, row + t) + lane;
      store(to, start > 0 ? sums[t] + load(to) : sums[t]);
    }
  }
}

void PackMap::apply(const Block& in, Block out) const {
  for (Index start = 0; start < in.cols(); start += kDepth) {
    for (Index row = 0; row < out.cols(); row += kTile) add_tile(row, start, in, out);
  }
}

}  // namespace riskcurve
