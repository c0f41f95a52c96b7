#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace riskcurve {

enum class Measure { risk, sure, sure_bias, posterior_loss, squared_bias, coverage, difference };
inline constexpr std::array<std::string_view, 7> kMeasureNames{
    "risk", "sure", "sure_bias", "posterior_loss", "squared_bias", "coverage", "difference"};

inline std::string_view name_of(Measure measure) { return kMeasureNames.at(static_cast<std::size_t>(measure)); }

/// No standard error is taken to be below this fraction of the numbers it came from. It covers rounding and the tables.
inline constexpr double kRoundingFloor = 1e-12;

/// A number with its error.
struct Estimate {
  double value = 0, se = 0;
  /// Of the se. Infinite if the se is a bound, and 0 if it cannot be trusted because the variance is infinite.
  double df = 0;
  std::int64_t replications = 0;
  /// The same from each independent batch. Empty for quadrature.
  std::vector<double> batches;
};

/// One line of the risk table.
struct Row : Estimate {
  std::size_t cell = 0;
  std::int64_t point = 0;  // from 0
  double norm = 0;
  std::string rule, loss;
  Measure measure = Measure::risk;
  std::string method;
};

/// The mean of independent batch values, with the usual se.
Estimate from_batches(std::vector<double> batches);

/// a − b, taken batch by batch, so that it is paired wherever the two shared their draws.
/// Its se is at least `resolution` of the larger one, since pairing removes noise but not numerical error.
Estimate paired_difference(const Estimate& a, const Estimate& b, double resolution);

}  // namespace riskcurve
