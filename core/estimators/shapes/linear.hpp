#pragma once

#include "core/estimators/estimator.hpp"

namespace riskcurve {

/// δ = x − B(x − centre): the Bayes rule of a normal prior, or with B = 0 of the flat one.
struct LinearShape {
  Vector centre;
  Operator shrink;  // B

  bool is_mle() const { return shrink.is_uniform() && shrink.multiple() == 0; }
};

inline bool is_mle(const Estimator& rule) { return rule.linear_shape() && rule.linear_shape()->is_mle(); }

EstimatorPtr linear_estimator(ModelPtr model, LinearShape shape);

/// tr(QA) for each requested metric, then each requested entry of (A + Aᵗ)/2.
struct ConstantReduction {
  Vector traces, entries;
  ConstantReduction(const Operator& a, const KernelRequest& request);
};

}  // namespace riskcurve
