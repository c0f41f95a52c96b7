#include "core/numerics/chebyshev.hpp"
#include "core/numerics/table.hpp"
#include "core/numerics/transposed.hpp"

namespace riskcurve {
namespace {

/// Cubics on equal pieces of the first octaves of x + scale. They need half the loads of a Table, and no index.
class RoughTable final : public Curve {
 public:
  RoughTable(const Curve& exact, double scale, double size_floor, Index octaves)
      : exact_(exact), scale_(scale), cubics_(4, octaves << kLevel) {
    static const Chebyshev<4> basis;
    const auto edge = [&](Index piece) {
      return std::bit_cast<double>(std::bit_cast<std::uint64_t>(scale) + (static_cast<std::uint64_t>(piece) << kShift));
    };
    Matrix x(5, cubics_.cols()), values(5, cubics_.cols());
    for (Index piece = 0; piece < x.cols(); ++piece) {
      for (int j = 0; j < 5; ++j)
        x(j, piece) = edge(piece) - scale + (edge(piece + 1) - edge(piece)) * (j < 4 ? (1 + basis.nodes[j]) / 2 : 0);
    }
    Arena arena;
    exact.evaluate(x.data(), x.size(), values.data(), nullptr, Scratch(arena));
    for (Index piece = 0; piece < x.cols(); ++piece) {
      const auto [a, b, c, d] =
          basis.powers(basis.series({values(0, piece), values(1, piece), values(2, piece), values(3, piece)}));
      const double at_edge = a - b + c - d, unit = 2 / (edge(piece + 1) - edge(piece));
      if (std::abs(at_edge - values(4, piece)) > kRoughError * (std::abs(at_edge) + size_floor)) break;
      cubics_.col(piece) << at_edge, (b - 2 * c + 3 * d) * unit, (c - 3 * d) * unit * unit,
          d * unit * unit * unit;  // about that edge
      end_ = edge(piece + 1);
    }
  }

  void evaluate(const double* x, Index count, double* value, double* slope, Scratch scratch) const override {
    double *keys = scratch.lanes(count), *places = scratch.lanes(count);
    Pack largest{};
    fill(keys, count, [&, scale = scale_](Index i) {
      const Pack y = load(x + i) + scale, inside = at_least(splat(scale), y);  // a NaN stays only in its place
      const Bits edge = bits_of(inside) & (~0ULL << kShift);
      largest = at_least(largest, inside);
      store(places + i, y - from_bits(edge));
      return from_bits((edge - std::bit_cast<std::uint64_t>(scale)) >> (kShift - 2));
    });
    if (lane_max(largest) >= end_) return exact_.evaluate(x, count, value, slope, scratch);
    const double* cubics = cubics_.data();
    for (Index i = 0; i < count; i += kPackSize) {
      LaneRows rows{};
#pragma GCC unroll 8
      for (int lane = 0; lane < kPackSize; ++lane) rows[lane] = cubics + std::bit_cast<std::uint64_t>(keys[i + lane]);
      auto [c0, c1, c2, c3] = transposed(rows, 0);
      const Pack t = load(places + i);
      store(value + i, (c0 + c1 * t) + t * t * (c2 + c3 * t));
      if (slope) store(slope + i, c1 + t * (2 * c2 + 3 * c3 * t));
    }
  }

 private:
  static constexpr unsigned kLevel = 6, kShift = 52 - kLevel;

  const Curve& exact_;
  double scale_, end_ = 0;
  Matrix cubics_;
};

}  // namespace

std::unique_ptr<Curve> Table::rough() const {
  return std::make_unique<RoughTable>(*this, scale_, size_floor_, std::min(10, std::ilogb(limit_ / scale_)));
}

}  // namespace riskcurve
