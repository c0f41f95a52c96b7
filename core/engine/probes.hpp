#pragma once

#include "core/engine/problem.hpp"

namespace riskcurve {

/// Where x = θ + root·z will fall at one point, from its middle out to its far tails, and how accurately a rule's own
/// quadrature must work there to stay well under the se. It depends on that point and the count alone.
Neighbourhood neighbourhood_of(const Problem& problem, Index point, const Operator& root);

/// That accuracy. It is met on the worst probe, and the error's mean over X is several times smaller.
double quadrature_accuracy(const RunSettings& settings);

}  // namespace riskcurve
