#pragma once

#include "core/numerics/block.hpp"

namespace riskcurve {

/// In coordinates where Σ = I and Σ̂ = AAᵗ: each lane's residual from span(basis), projected in the metric Σ̂⁻¹.
/// Writes its squared length in that metric to `distance`.
Block estimated_residual(const Block& white, const Block& wishart, const Matrix& basis, double* distance,
                         Scratch& scratch);

}  // namespace riskcurve
