#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numbers>

#include "core/numerics/block.hpp"
#include "core/numerics/errors.hpp"

namespace riskcurve {

/// Interpolation at N Chebyshev points on [−1, 1].
template <int N>
struct Chebyshev {
  using Numbers = std::array<double, N>;
  Numbers nodes{};
  std::array<Numbers, N> to_series{}, polynomials{};  // the latter holds the powers of each Chebyshev polynomial

  Chebyshev() {
    polynomials[0][0] = polynomials[1][1] = 1;
    for (int k = 0; k < N; ++k) {
      nodes[k] = std::cos(std::numbers::pi * (k + 0.5) / N);
      for (int i = 0; k >= 2 && i < N; ++i)
        polynomials[k][i] = (i > 0 ? 2 * polynomials[k - 1][i - 1] : 0) - polynomials[k - 2][i];
      for (int j = 0; j < N; ++j)
        to_series[k][j] = (k == 0 ? 1.0 : 2.0) / N * std::cos(std::numbers::pi * k * (j + 0.5) / N);
    }
  }

  /// From the values at the nodes.
  Numbers series(const Numbers& values) const {
    Numbers result{};
    for (int k = 0; k < N; ++k) {
      for (int j = 0; j < N; ++j) result[k] += to_series[k][j] * (values[j] - values[N / 2]);
    }
    result[0] += values[N / 2];
    return result;
  }

  Numbers powers(const Numbers& series) const {
    Numbers result{};
    for (int k = N - 1; k >= 0; --k) {
      for (int i = 0; i < N; ++i) result[i] += series[k] * polynomials[k][i];
    }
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
    const auto series = basis.series(values);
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

}  // namespace riskcurve
