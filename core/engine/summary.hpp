#pragma once

#include "core/engine/job.hpp"
#include "core/engine/sums.hpp"

namespace riskcurve {

/// One job's estimates at one point from its finished stretches of draws: every measure of the first component, then
/// of the next. Under `exact` the one stretch has two batches, the values and their error bounds.
std::vector<Estimate> summarise(const Job& job, Method method, const std::vector<Progress>& stretches);

}  // namespace riskcurve
