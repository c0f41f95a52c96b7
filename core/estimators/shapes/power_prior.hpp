#pragma once

#include "core/estimators/shapes/scalar.hpp"
#include "core/numerics/table.hpp"

namespace riskcurve {

/// The posterior mean for θ | ξ ~ N(target, ξC − Σ) with ξ ∝ ξ^(k/2−1−n) on (1, ∞), flat along the target.
/// C = Σ unless given. This is Strawderman's prior, Stein's harmonic one and Berger's.
EstimatorPtr power_prior_estimator(const ModelPtr& model, const Target& target, double n,
                                   const std::optional<Operator>& c = std::nullopt);

/// g(S) = E[λ], where λ = 1/ξ has density ∝ λ^(n−1) e^(−λS/2) on (0, 1).
std::shared_ptr<const Table> power_prior_factor(double n);

}  // namespace riskcurve
