#pragma once

#include "core/engine/routes/radial_integrand.hpp"

namespace riskcurve {

/// Adds the integrand's expectation at one point, by Gauss–Legendre panels in polar coordinates. There the rule's kinks
/// and jumps lie at fixed radii, where the panels break, and its pole meets the Jacobian.
void integrate_polar(const RadialIntegrand& integrand, Index point, int level, const Sink& sink, Scratch scratch);

}  // namespace riskcurve
