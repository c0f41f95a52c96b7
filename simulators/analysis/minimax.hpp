#pragma once

#include "core/engine/engine.hpp"
#include "simulators/study/study.hpp"

namespace riskcurve {

/// Whether one estimator can ever do worse than the MLE under one loss.
struct MinimaxFinding {
  enum class Verdict { proved, verified, refuted, undecided };
  struct Excess {
    Vector theta;
    Estimate risk;
  };

  std::size_t cell;
  std::string rule, loss;
  double minimax_risk;
  Verdict verdict = Verdict::undecided;
  std::string reason;
  std::optional<double> min_gap;  // where SURE is unbiased
  Vector witness;
  std::optional<Excess> excess;  // a θ whose risk is above the minimax one beyond doubt
};

/// For each cell, estimator, and quadratic or divergence loss. Only `control.stop` and `control.advanced` are used.
std::vector<MinimaxFinding> minimax(const Study& study, const RunControl& control = {});

Frame minimax_frame(const Study& study, const std::vector<MinimaxFinding>& findings);

}  // namespace riskcurve
