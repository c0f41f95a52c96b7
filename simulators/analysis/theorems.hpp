#pragma once

#include "simulators/analysis/geometry.hpp"

namespace riskcurve {

struct Theorem {
  bool minimax;
  std::string reason;
};

/// The theorem, if any, that settles whether a rule is minimax. docs/minimax.md states each.
std::optional<Theorem> find_theorem(const Estimator& rule, const QuadraticForm& loss, const Geometry& geometry);

}  // namespace riskcurve
