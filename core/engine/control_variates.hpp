#pragma once

#include "core/engine/row.hpp"
#include "core/numerics/block.hpp"

namespace riskcurve {

/// The mean of batch values, less their regression on controls whose means are known to be 0.
///
/// Each batch is corrected with the coefficients fitted to the other batches, so the mean is exactly unbiased and the
/// corrected values still show the error honestly. Fitting across batches, and not across draws, finds the coefficients
/// that suit the scrambles' own error.
Estimate with_control_variates(const Vector& values, const std::vector<Vector>& controls);

}  // namespace riskcurve
