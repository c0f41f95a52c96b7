#pragma once

#include "core/estimators/estimator.hpp"

namespace riskcurve {

/// δ for a block of observations.
using EstimateFunction = std::function<void(const Observed& observed, Block estimate, Scratch scratch)>;

/// A kernel that gets the reduction from finite differences, at 2p more calls of `estimate`.
std::unique_ptr<Kernel> finite_difference_kernel(const Model& model, EstimateFunction estimate,
                                                 const KernelRequest& request);

/// δ from a kernel that was asked for nothing else.
EstimateFunction estimate_of(std::shared_ptr<const Kernel> kernel);

/// The least that an estimator can be: δ(x), and whether it is continuous.
EstimatorPtr black_box_estimator(ModelPtr model, EstimateFunction estimate, Traits traits = {});

}  // namespace riskcurve
