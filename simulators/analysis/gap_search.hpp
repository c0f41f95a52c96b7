#pragma once

#include "simulators/analysis/geometry.hpp"

namespace riskcurve {

/// What a search found of Δ(x) = tr(QΣ) − SURE(x).
struct GapMinimum {
  double value = 0;       // 0 unless it is negative beyond rounding
  Vector witness;         // an x; empty if none attains it
  Vector lowest;          // the u of the least value seen; empty if none was negative
  bool complete = false;  // whether every descent converged, in all the dimensions that matter
};

/// Δ in each lane, by a kernel that was asked for the trace against `metric`.
struct Gaps {
  Vector gap, moved;  // moved = ‖x − δ‖²_Q
};
Gaps gaps_of(const Kernel& kernel, const Operator& metric, const Observed& observed, Scratch scratch);

/// `kernel` serves the whole range of the search.
GapMinimum minimise_gap(const Estimator& rule, const Kernel& kernel, const Operator& metric, const Geometry& geometry);

}  // namespace riskcurve
