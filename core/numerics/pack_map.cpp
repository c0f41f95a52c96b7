#include "core/numerics/pack_map.hpp"

namespace riskcurve {

PackMap::PackMap(const Matrix& map) {
  Index size = 0;
  for (Index row = 0; row < map.rows(); row += kTile) {
    const auto rows = map.middleRows(row, std::min(kTile, map.rows() - row));
    Tile& tile = tiles_.emplace_back(Tile{0, map.cols(), size});
    while (tile.first < tile.end && rows.col(tile.end - 1).isZero(0)) --tile.end;
    while (tile.first < tile.end && rows.col(tile.first).isZero(0)) ++tile.first;
    size += kTile * (tile.end - tile.first);
  }
  weights_.setZero(size);
  for (Index row = 0; const auto [first, end, offset] : tiles_) {
    const Index rows = std::min(kTile, map.rows() - row);
    Eigen::Map<Matrix>(weights_.data() + offset, kTile, end - first).topRows(rows) =
        map.block(row, first, rows, end - first);
    row += kTile;
  }
}

void PackMap::apply(const Block& in, Block out) const {
  constexpr Index kDepth = 192;  // inputs at a time, which stay in the second cache
  const Index lanes = in.rows();
  for (Index start = 0; start < in.cols(); start += kDepth) {
    for (Index row = 0; row < out.cols(); row += kTile) {
      const Tile& tile = tiles_[row / kTile];
      const Index first = std::clamp(start, tile.first, tile.end),
                  inputs = std::clamp(start + kDepth, tile.first, tile.end) - first;
      if (inputs == 0 && start > 0) continue;
      const double* weights = weights_.data() + tile.offset + (first - tile.first) * kTile;
      for (Index lane = 0; lane < lanes; lane += Trio::kLanes) {
        const Index second = std::min(kPackSize, lanes - lane - kPackSize),
                    third = std::min(2 * kPackSize, lanes - lane - kPackSize);
        const auto input = [=, from = column(in, first) + lane](Index i) {
          return Trio{load(from + i * lanes), load(from + i * lanes + second), load(from + i * lanes + third)};
        };
        auto sums = summed(input, weights, inputs);
#pragma GCC unroll 4
        for (Index t = 0; t < kTile; ++t) {
          if (row + t < out.cols())
            (start > 0 ? sums[t] + Trio::from(out, lane, row + t) : sums[t]).to(out, lane, row + t);
        }
      }
    }
  }
}

}  // namespace riskcurve
