#include "core/numerics/table.hpp"

#include <algorithm>
#include <utility>

#include "core/numerics/errors.hpp"
#include "core/numerics/pack.hpp"

namespace riskcurve {
namespace {

/// Interpolation at N Chebyshev points on [−1, 1].
template <int N>
struct Chebyshev {
  std::array<double, N> nodes{};
  std::array<std::array<double, N>, N> to_series{}, to_powers{};  // from the values at the nodes

  Chebyshev() {
    std::array<std::array<double, N>, N> powers{};  // of each Chebyshev polynomial
    powers[0][0] = powers[1][1] = 1;
    for (int k = 0; k < N; ++k) {
      nodes[k] = std::cos(std::numbers::pi * (k + 0.5) / N);
      for (int i = 0; k >= 2 && i < N; ++i) powers[k][i] = (i > 0 ? 2 * powers[k - 1][i - 1] : 0) - powers[k - 2][i];
      for (int j = 0; j < N; ++j) {
        to_series[k][j] = (k == 0 ? 1.0 : 2.0) / N * std::cos(std::numbers::pi * k * (j + 0.5) / N);
        for (int i = 0; i < N; ++i) to_powers[i][j] += powers[k][i] * to_series[k][j];
      }
    }
  }

  static std::array<double, N> transform(const std::array<std::array<double, N>, N>& map,
                                         const std::array<double, N>& values) {
    std::array<double, N> result{};
    for (int k = 0; k < N; ++k) {
      for (int j = 0; j < N; ++j) result[k] += map[k][j] * (values[j] - values[N / 2]);
    }
    result[0] += values[N / 2];
    return result;
  }
};

/// A few long Chebyshev series in u. The table samples these, so the function itself is called only some hundred times.
class Sketch {
 public:
  Sketch(const std::function<double(double)>& function, double end, double size_floor) {
    for (double left = 0, width = 2; left < end; left += width, width = std::min(2 * width, 8.0)) {
      cover(function, left, std::min(end, left + width), 2e-14, size_floor);
    }
  }

  template <std::size_t N>
  std::array<double, N> operator()(const std::array<double, N>& u) const {
    std::array<const Panel*, N> panel{};
    std::array<double, N> t{}, next{}, after{};
    for (std::size_t i = 0; i < N; ++i) {
      panel[i] =
          &*std::partition_point(panels_.begin(), panels_.end() - 1, [&](const Panel& p) { return p.right < u[i]; });
      t[i] = (2 * u[i] - panel[i]->left - panel[i]->right) / (panel[i]->right - panel[i]->left);
    }
    for (int k = kOrder - 1; k >= 0; --k) {
      for (std::size_t i = 0; i < N; ++i) {
        after[i] = std::exchange(next[i], (k > 0 ? 2 : 1) * t[i] * next[i] - after[i] + panel[i]->series[k]);
      }
    }
    return next;
  }

 private:
  static constexpr int kOrder = 24;
  struct Panel {
    double left, right;
    std::array<double, kOrder> series;
  };

  void cover(const std::function<double(double)>& function, double left, double right, double tolerance,
             double size_floor) {
    static const Chebyshev<kOrder> basis;
    std::array<double, kOrder> values{};
    double size = kInfinity;
    for (int j = 0; j < kOrder; ++j) {
      values[j] = function((left + right) / 2 + (right - left) / 2 * basis.nodes[j]);
      if (!std::isfinite(values[j])) throw RunError("a function that must be tabulated is not finite");
      size = std::min(size, std::abs(values[j]) + size_floor);
    }
    const auto series = Chebyshev<kOrder>::transform(basis.to_series, values);
    if (std::abs(series[kOrder - 1]) + std::abs(series[kOrder - 2]) <= tolerance * size) {
      panels_.push_back({left, right, series});
      return;
    }
    if (tolerance > 1e-8) throw RunError("a function that must be tabulated is not smooth");
    // The tolerance eases at each split, so that the function's own rounding noise ends the recursion.
    cover(function, left, (left + right) / 2, tolerance * 2, size_floor);
    cover(function, (left + right) / 2, right, tolerance * 2, size_floor);
  }

  std::vector<Panel> panels_;
};

/// The eight fields of each lane's piece, a pack for each field.
[[gnu::always_inline]] inline std::array<Pack, 8> transposed_fields(const std::array<const double*, kPackSize>& rows) {
  using Two = double __attribute__((vector_size(16)));
  std::array<Pack, 8> fields{};
#pragma GCC unroll 4
  for (int f = 0; f < 8; f += 2) {
    const auto two = [&](int lane) { return *reinterpret_cast<const Two*>(rows[lane] + f); };
#if defined(__AVX512F__)
    const auto gather = [&](int l) {
      return __builtin_shufflevector(__builtin_shufflevector(two(l), two(l + 2), 0, 1, 2, 3),
                                     __builtin_shufflevector(two(l + 4), two(l + 6), 0, 1, 2, 3), 0, 1, 2, 3, 4, 5, 6,
                                     7);
    };
    fields[f] = __builtin_shufflevector(gather(0), gather(1), 0, 8, 2, 10, 4, 12, 6, 14);
    fields[f + 1] = __builtin_shufflevector(gather(0), gather(1), 1, 9, 3, 11, 5, 13, 7, 15);
#elif defined(__AVX__)
    const auto gather = [&](int l) { return __builtin_shufflevector(two(l), two(l + 2), 0, 1, 2, 3); };
    fields[f] = __builtin_shufflevector(gather(0), gather(1), 0, 4, 2, 6);
    fields[f + 1] = __builtin_shufflevector(gather(0), gather(1), 1, 5, 3, 7);
#else
    fields[f] = __builtin_shufflevector(two(0), two(1), 0, 2);
    fields[f + 1] = __builtin_shufflevector(two(0), two(1), 1, 3);
#endif
  }
  return fields;
}

}  // namespace

Table::Table(std::function<double(double)> function, Domain domain)
    : function_(std::move(function)),
      scale_(std::exp2(std::floor(std::log2(domain.scale)))),
      limit_(std::ldexp(scale_, domain.octaves) * (1 - 1e-15) - scale_),
      first_exponent_(std::bit_cast<std::uint64_t>(scale_) >> 52U) {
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
    Piece& piece = pieces_.emplace_back(Piece{middle - scale_, Chebyshev<kTerms>::transform(basis.to_powers, values)});
    double edge = 0;
    double power = 1;
    for (double& coefficient : piece.coefficients) {
      edge += coefficient;
      coefficient /= power;
      power *= half;
    }
    return std::abs(edge - sampled.back()) <= tolerance * (std::abs(edge) + domain.size_floor);
  };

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
        octaves_.push_back(
            {static_cast<std::int64_t>(first - (std::bit_cast<std::uint64_t>(start) >> (52 - level))), 52 - level});
        break;
      }
      pieces_.resize(first);
    }
  }
}

void Table::evaluate(const double* x, Index count, double* value, double* slope, Scratch scratch) const {
  // The pieces are found from memory, not from registers: scalar loads are cheaper than extracting lanes.
  double* keys = scratch.lanes(count);
  Pack largest{};
  fill(keys, count, [&, limit = limit_, scale = scale_](Index i) {
    const Pack at = load(x + i);
    largest = at_least(largest, at);
    const Pack positive = at > 0 ? at : Pack{};
    return at_most(positive, limit) + scale;
  });
  const Octave* octaves = octaves_.data();
  const Piece* pieces = pieces_.data();
  const std::uint64_t first_exponent = first_exponent_;
  for (Index i = 0; i < count; i += kPackSize) {
    std::array<const double*, kPackSize> rows{};
#pragma GCC unroll 8
    for (int lane = 0; lane < kPackSize; ++lane) {
      const auto bits = std::bit_cast<std::uint64_t>(keys[i + lane]);
      const Octave& octave = octaves[(bits >> 52U) - first_exponent];
      rows[lane] = &pieces[octave.offset + static_cast<std::int64_t>(bits >> octave.shift)].centre;
    }
    const auto [centre, c0, c1, c2, c3, c4, c5, c6] = transposed_fields(rows);
    const Pack t = load(x + i) - centre;
    const Pack tt = t * t;
    store(value + i, (c0 + c1 * t) + tt * ((c2 + c3 * t) + tt * ((c4 + c5 * t) + tt * c6)));
    if (slope) store(slope + i, (c1 + 2 * c2 * t) + tt * ((3 * c3 + 4 * c4 * t) + tt * (5 * c5 + 6 * c6 * t)));
  }
  if (!any_lane(largest > limit_)) return;
  for (Index i = 0; i < count; ++i) {
    if (!(x[i] > limit_)) continue;
    value[i] = function_(x[i]);
    if (slope) slope[i] = (function_(x[i] * (1 + 1e-5)) - function_(x[i] * (1 - 1e-5))) / (2e-5 * x[i]);
  }
}

}  // namespace riskcurve
