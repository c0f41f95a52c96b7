#pragma once

// A rule with τ(0) ≠ 0 has a loss like 1/S near its target, and in few dimensions its variance is infinite. The cure is
// a change of variables: the whitened residual U of each draw becomes cU, with c = (S/(S + 1))^q, and the draw is
// weighted by the Jacobian and the ratio of the densities. That is exact for any integrand, and bounds this one.

#include "core/estimators/shapes/scalar.hpp"

namespace riskcurve {

/// q, or 0 if the rule needs no pull.
int pull_order(const ScalarShape& shape);

/// From S = ‖U‖² and the product of U with the whitened noise: writes c, and the weight.
void pull_toward_pole(int order, Index k, Index lanes, const double* distance, const double* overlap, double* factor,
                      double* weight);

}  // namespace riskcurve
