#pragma once

#include "simulators/study/results.hpp"

namespace riskcurve {

/// The band holds over a whole curve at once with this probability.
inline constexpr double kBandConfidence = 0.99;

enum class Dominance { dominates, dominated, crosses, undecided };

/// One rule against the baseline, under one loss, in one cell.
struct Comparison {
  /// `tied` is a difference that was zero in every draw or is lost to rounding, and `untestable` one of infinite
  /// variance.
  enum class Side { better, worse, unresolved, tied, untestable };
  struct Point {
    Row difference;
    double half_width;  // of the band
    Side side;
  };

  std::size_t cell;
  std::string rule, baseline, loss;
  std::vector<Point> points;  // along a ray, by norm
  Dominance verdict = Dominance::undecided;
  /// Among the points where the band excludes 0.
  std::optional<Row> largest_gain, largest_loss;
  std::vector<double> crossings;  // norms, on a ray
  std::optional<double> replications_needed;
  std::vector<std::string> caveats;

  std::size_t count(Side side) const;
};

/// Estimators are set against an estimator, and predictors against a predictor. Without `baseline` that is the study's,
/// or else the MLE, or else the first rule.
std::vector<Comparison> compare(const Results& results, const std::optional<std::string>& baseline = std::nullopt);

Frame comparison_frame(const Results& results, const std::vector<Comparison>& comparisons);

/// The verdict as a sentence, and then its details.
std::vector<std::string> describe(const Results& results, const Comparison& comparison);

}  // namespace riskcurve
