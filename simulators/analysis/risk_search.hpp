#pragma once

#include "simulators/analysis/geometry.hpp"

namespace riskcurve {

/// The θ with the highest risk that a search finds. It is only a candidate: the search has fitted its own draws.
///
/// `kernel` serves the whole range. If `by_gap`, it gives the trace against the loss's metric, and the search averages
/// Δ, which is far less noisy than the loss. `hint` is a whitened x where Δ is negative, or empty.
Vector find_worst_theta(const ModelPtr& model, const Estimator& rule, const Kernel& kernel, const QuadraticForm& loss,
                        const Geometry& geometry, bool by_gap, const Vector& hint);

}  // namespace riskcurve
