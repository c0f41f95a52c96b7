#pragma once

#include "core/estimators/estimator.hpp"
#include "core/estimators/shapes/mixture_prior.hpp"

namespace riskcurve {

/// The posterior mean under a mixture prior.
EstimatorPtr mixture_estimator(const ModelPtr& model, MixturePrior prior);

std::shared_ptr<const Marginal> mixture_marginal(std::shared_ptr<const MixturePrior> prior, const Operator& covariance);

}  // namespace riskcurve
