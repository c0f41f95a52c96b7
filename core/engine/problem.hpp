#pragma once

#include <array>
#include <set>
#include <string>
#include <string_view>

#include "core/engine/row.hpp"
#include "core/models/theta.hpp"
#include "core/numerics/fingerprint.hpp"
#include "core/predictors/predictor.hpp"

namespace riskcurve {

enum class Method { automatic, plain, exact };
inline constexpr std::array<std::string_view, 3> kMethodNames{"auto", "plain", "exact"};

struct RunSettings {
  static constexpr Index kMaxReplications = 10'000'000'000;

  Method method = Method::automatic;
  std::uint64_t seed = 1;
  Index replications = 100'000;
  /// If set, each row doubles its count until its se is at most this, or the count would pass `max_replications`.
  std::optional<double> tolerance;
  Index max_replications = Index{1} << 28;
  std::set<Measure> measures{Measure::risk};
  /// At most one estimator and one predictor.
  std::vector<std::string> baselines;
};

/// One estimator or predictor under one loss.
struct Pair {
  std::string rule, loss;
  bool is_predictor = false;
  Scoring scoring;
  Fingerprint fingerprint;  // of the settings of both, and not of their names
};

/// One cell of a study: all that the engine needs.
struct Problem {
  ModelPtr model;
  Fingerprint model_fingerprint;
  ThetaSet theta;
  Fingerprint prior_fingerprint;
  std::vector<Pair> pairs;
  RunSettings settings;
};

}  // namespace riskcurve
