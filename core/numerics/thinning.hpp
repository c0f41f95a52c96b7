#pragma once

#include "core/numerics/quadrature.hpp"

namespace riskcurve {

/// Replaces a rule over u = log(variance) by a shorter one for the same family of integrands.
///
/// The integrands' geometric mean becomes the weight of a Gauss rule in the shrinkage factor s/(s + variance), where s
/// is the first of `scales`. What is left of each integrand is then nearly a polynomial. The result is the shortest
/// such rule that matches, for every integrand, the mass and two moments of the factor at each scale, to `accuracy` of
/// exp(log_totals). If there is none, or `accuracy` is 0, it is `rule` without its negligible nodes.
std::vector<LogNode> thinned(std::vector<LogNode> rule, const std::function<Vector(double)>& log_integrands,
                             const Vector& log_totals, const std::vector<double>& scales, double accuracy);

}  // namespace riskcurve
