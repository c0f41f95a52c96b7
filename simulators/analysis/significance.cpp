#include "simulators/analysis/significance.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/numerics/special.hpp"

namespace riskcurve {

double critical_value(double level, std::size_t count, double df) {
  // Neighbouring rows nearly always ask for the same one.
  thread_local struct { double tail = 0, df = 0, value = 0; } last;
  const double tail = level / (2 * static_cast<double>(std::max<std::size_t>(count, 1)));
  df = std::max(1.0, std::floor(df));
  if (tail != last.tail || df != last.df) last = {tail, df, student_upper_quantile(df, tail)};
  return last.value;
}

double unseen_events(double size, const Row& row) {
  constexpr double kExpectedCount = 12;  // an event this frequent is missed once in 160,000 runs

  // The reduced routes sample far into the tails on purpose.
  const bool sampled = row.replications > 0 && (row.method == "plain" || row.method == "sobol") && std::isfinite(size);
  // A rare loss can be many times the risk. Only `plain` has nothing for that in its se.
  const double worth = (row.method == "plain" ? 8 : 1) * std::abs(size);
  return sampled ? kExpectedCount * worth / static_cast<double>(row.replications) : 0;
}

std::string rounded(const Estimate& estimate) {
  const double value = estimate.value + 0.0, se = estimate.se;
  if (!std::isfinite(value) || se <= 1e-9 * std::abs(value) || se == 0) return fmt::format("{:.8g}", value);
  const int decimals = 1 - static_cast<int>(std::floor(std::log10(se)));
  const double unit = std::pow(10.0, -decimals), shown = std::round(value / unit) * unit + 0.0;
  if (decimals > 9 || decimals < -5) {
    const int digits = shown == 0 ? 1 : static_cast<int>(std::floor(std::log10(std::abs(shown)))) + decimals + 1;
    return fmt::format("{:.{}g} ± {:.2g}", shown, std::max(digits, 1), se);
  }
  return fmt::format("{0:.{2}f} ± {1:.{2}f}", shown, std::round(se / unit) * unit, std::max(decimals, 0));
}

std::string place_of(const Row& row, const std::string& theta_form) {
  if (theta_form == "prior") return "the prior";
  return theta_form == "ray" ? fmt::format("‖θ‖ = {:.4g}", row.norm) : fmt::format("point {}", row.point + 1);
}

}  // namespace riskcurve
