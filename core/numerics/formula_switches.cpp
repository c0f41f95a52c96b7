// Finds where a formula's comparisons, min, max, abs and denominators change sign. Each is searched by itself, on a
// grid that also holds the earlier switches and its own turning points, so a narrow window is not stepped over.

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/numerics/formula.hpp"

namespace riskcurve {
namespace {

using Op = Formula::Op;

std::vector<double> search_grid(bool whole_line) {
  std::vector<double> grid;
  for (double x = 1e-30; x<1e30; x *= x> 1e-3 && x < 1e4 ? 1.05 : 3) {
    grid.push_back(x);
    if (whole_line) grid.push_back(-x);
  }
  std::sort(grid.begin(), grid.end());
  return grid;
}

/// The points at which `holds` changes between neighbours of the grid.
template <class Holds>
std::vector<double> changes(const std::vector<double>& grid, Holds holds) {
  constexpr std::size_t kMostChanges = 100;  // more than this is rounding noise around a constant
  std::vector<double> found;
  bool before = holds(grid.front());
  for (std::size_t i = 1; i < grid.size() && found.size() < kMostChanges; ++i) {
    if (holds(grid[i]) == before) continue;
    double low = grid[i - 1], high = grid[i];
    for (int step = 0; step < 60; ++step) (holds((low + high) / 2) == before ? low : high) = (low + high) / 2;
    found.push_back(std::abs(high) < 1e-30 ? 0 : high);
    before = !before;
  }
  return found;
}

void merge_into(std::vector<double>& sorted, const std::vector<double>& more) {
  sorted.insert(sorted.end(), more.begin(), more.end());
  std::sort(sorted.begin(), sorted.end());
}

/// The quantity whose zero makes this step rough.
std::optional<Curve::Point> trigger(const Formula::Step& step, const std::vector<Curve::Point>& values) {
  const Curve::Point a = values[step.a], b = values[step.b];
  switch (step.op) {
    case Op::minimum:
    case Op::maximum:
    case Op::less:
    case Op::less_equal:
      return Curve::Point{a.value - b.value, a.slope - b.slope};
    case Op::power:
      return b.slope == 0 && b.value >= 0 && b.value == std::round(b.value) ? std::nullopt : std::optional(a);
    case Op::abs:
    case Op::sqrt:
    case Op::log:
      return a;
    case Op::divide:
      return b;
    default:
      return std::nullopt;
  }
}

}  // namespace

Formula::Analysis Formula::analyse(bool whole_line) const {
  std::vector<double> grid = search_grid(whole_line);
  std::vector<double> breaks;
  for (const Step& step : steps_) {
    if (!trigger(step, values_at(1))) continue;
    const auto at = [&](double x) { return trigger(step, values_at(x)).value_or(Point{1, 0}); };
    const auto turns = changes(grid, [&](double x) { return at(x).slope > 0; });
    merge_into(grid, turns);
    auto zeros = changes(grid, [&](double x) { return at(x).value > 0; });
    for (const double x : turns) {  // a zero that is touched and not crossed
      if (std::abs(at(x).value) < 1e-12 * std::abs(at(x * 1.001 + 1e-9).value)) zeros.push_back(x);
    }
    merge_into(breaks, zeros);
    for (const double x : zeros) merge_into(grid, {x * (1 - 1e-13), x * (1 + 1e-13)});
  }
  breaks.erase(
      std::unique(breaks.begin(), breaks.end(), [](double a, double b) { return b - a <= 1e-13 * std::abs(b); }),
      breaks.end());

  Analysis analysis{{breaks, true}, {}};
  for (std::size_t i = 0; i < breaks.size(); ++i) {
    const double x = breaks[i];
    double wide = x == 0 ? 1e-7 : 1e-7 * std::abs(x);
    if (i > 0) wide = std::min(wide, (x - breaks[i - 1]) / 2);
    if (i + 1 < breaks.size()) wide = std::min(wide, (breaks[i + 1] - x) / 2);
    const double narrow = std::max(wide * 1e-5, 1e-14 * std::abs(x));
    const auto gap = [&](double h) { return std::abs((*this)(x + h) - (*this)(x - h)); };
    const auto size = [&](double h) { return std::abs((*this)(x + h)) + std::abs((*this)(x - h)); };
    if (size(narrow) > 100 * size(wide) && size(narrow) > 1) analysis.poles.push_back(x);
    // Across a kink the gap shrinks with the step. Across a jump it stays.
    if (gap(narrow) > 0.3 * gap(wide) && gap(narrow) > 1e-11 * size(narrow)) analysis.roughness.continuous = false;
  }
  return analysis;
}

}  // namespace riskcurve
