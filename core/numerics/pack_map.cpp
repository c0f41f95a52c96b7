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

template <int kPacks>
void PackMap::apply_tile(const double* in, const double* weights, Index inputs, Index lanes, Index outputs, bool adding,
                         double* out) const {
  const auto sums = summed<kPacks>(in, lanes, weights, inputs);
#pragma GCC unroll 24
  for (Index s = 0; s < kTile * kPacks; ++s) {
    double* to = out + s / kPacks * lanes + s % kPacks * kPackSize;
    if (s / kPacks < outputs)
      store(to, adding ? load(to) + sums[s / kPacks][s % kPacks] : sums[s / kPacks][s % kPacks]);
  }
}

void PackMap::apply(const Block& in, Block out) const {
  constexpr int kWide = kPackSize == 8 ? 3 : 1;  // as many packs as there are registers for
  constexpr Index kDepth = 192;                  // inputs at a time, which stay in the second cache
  const Index lanes = in.rows();
  for (Index start = 0; start < in.cols(); start += kDepth) {
    for (Index row = 0; row < out.cols(); row += kTile) {
      const Tile& tile = tiles_[row / kTile];
      const Index first = std::clamp(start, tile.first, tile.end),
                  inputs = std::clamp(start + kDepth, tile.first, tile.end) - first;
      if (inputs == 0 && start > 0) continue;
      const double *from = column(in, first), *weights = weights_.data() + tile.offset + (first - tile.first) * kTile;
      Index lane = 0;
      for (; lane + kWide * kPackSize <= lanes; lane += kWide * kPackSize)
        apply_tile<kWide>(from + lane, weights, inputs, lanes, out.cols() - row, start > 0, column(out, row) + lane);
      for (; lane < lanes; lane += kPackSize)
        apply_tile<1>(from + lane, weights, inputs, lanes, out.cols() - row, start > 0, column(out, row) + lane);
    }
  }
}

}  // namespace riskcurve
