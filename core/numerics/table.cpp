#include "core/numerics/table.hpp"

#include <algorithm>

#include "core/numerics/chebyshev.hpp"
#include "core/numerics/transposed.hpp"

namespace riskcurve {

Table::Table(std::function<double(double)> function, Domain domain)
    : function_(std::move(function)),
      scale_(std::exp2(std::floor(std::log2(domain.scale)))),
      limit_(std::ldexp(scale_, domain.octaves) * (1 - 1e-15) - scale_),
      size_floor_(domain.size_floor) {
  static const Chebyshev<kTerms> basis;
  const Sketch sketch([&](double u) { return function_(scale_ * std::expm1(u)); }, domain.octaves * std::numbers::ln2,
                      domain.size_floor);

  // Appends the piece around y = x + scale, and says whether it meets the tolerance at its edge.
  const auto fit = [&](double middle, double half, double tolerance) {
    std::array<double, kTerms + 1> u{};
    for (int j = 0; j <= kTerms; ++j) u[j] = std::log((middle + half * (j < kTerms ? basis.nodes[j] : 1)) / scale_);
    const auto sampled = sketch(u);
    std::array<double, kTerms> values{};
    std::copy_n(sampled.begin(), kTerms, values.begin());
    Piece& piece = pieces_.emplace_back(Piece{middle - scale_, basis.powers(basis.series(values))});
    double edge = 0;
    double power = 1;
    for (double& coefficient : piece.coefficients) {
      edge += coefficient;
      coefficient /= power;
      power *= half;
    }
    return std::abs(edge - sampled.back()) <= tolerance * (std::abs(edge) + domain.size_floor);
  };

  std::vector<unsigned> levels;
  for (int octave = 0; octave < domain.octaves; ++octave) {
    const double start = std::ldexp(scale_, octave);
    const std::size_t first = pieces_.size();
    for (unsigned level = 2;; ++level) {
      const std::size_t count = 1U << level;
      const double half = start / static_cast<double>(2 * count);
      bool good = true;
      for (std::size_t i = 0; good && i < count; ++i) {
        good = fit(start + half * static_cast<double>(2 * i + 1), half, 2e-14 * std::pow(1.6, level)) || level == 14;
      }
      if (good) {
        levels.push_back(level);
        break;
      }
      pieces_.resize(first);
    }
  }

  const unsigned finest = std::ranges::max(levels);
  shift_ = 52 - finest;
  for (std::uint32_t offset = 0; const unsigned level : levels) {
    for (unsigned piece = 0; piece < 1U << level; ++piece, offset += sizeof(Piece) / sizeof(double))
      offsets_.insert(offsets_.end(), 1U << (finest - level), offset);
  }
}

void Table::evaluate(const double* x, Index count, double* value, double* slope, Scratch scratch) const {
  // The pieces are found from memory, not from registers: scalar loads are cheaper than extracting lanes.
  double* keys = scratch.lanes(count);
  Pack largest{};
  fill(keys, count, [&, limit = limit_, scale = scale_, shift = Bits{} + shift_](Index i) {
    const Pack positive = at_least(Pack{}, load(x + i));  // a NaN becomes 0
    largest = at_least(largest, positive);
    return from_bits((bits_of(at_most(positive, limit) + scale) - std::bit_cast<std::uint64_t>(scale)) >> shift);
  });
  const std::uint32_t* offsets = offsets_.data();
  const double* pieces = &pieces_.front().centre;
  for (Index i = 0; i < count; i += kPackSize) {
    LaneRows rows{};
#pragma GCC unroll 8
    for (int lane = 0; lane < kPackSize; ++lane)
      rows[lane] = pieces + offsets[std::bit_cast<std::uint64_t>(keys[i + lane])];
    auto [centre, c0, c1, c2] = transposed(rows, 0);
    auto [c3, c4, c5, c6] = transposed(rows, 4);
    const Pack t = load(x + i) - centre, tt = t * t;
    store(value + i, (c0 + c1 * t) + tt * ((c2 + c3 * t) + tt * ((c4 + c5 * t) + tt * c6)));
    if (slope) store(slope + i, (c1 + 2 * c2 * t) + tt * ((3 * c3 + 4 * c4 * t) + tt * (5 * c5 + 6 * c6 * t)));
  }
  if (lane_max(largest) <= limit_) return;
  for (Index i = 0; i < count; ++i) {
    if (!(x[i] > limit_)) continue;
    value[i] = function_(x[i]);
    if (slope) slope[i] = (function_(x[i] * (1 + 1e-5)) - function_(x[i] * (1 - 1e-5))) / (2e-5 * x[i]);
  }
}

}  // namespace riskcurve
