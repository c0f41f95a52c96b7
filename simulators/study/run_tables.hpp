#pragma once

#include "core/engine/problem.hpp"
#include "simulators/study/arrays.hpp"

namespace riskcurve {

inline constexpr Index kMaxPoints = 1'000'000;

/// [theta].
ThetaSet read_theta(const Setting& table, Index length, ArrayReader& arrays);

/// [run], less the check of the baselines' names.
RunSettings read_run(const Setting& table);

}  // namespace riskcurve
