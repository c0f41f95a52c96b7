#pragma once

#include <vector>

#include "core/numerics/block.hpp"

namespace riskcurve {

/// The atoms that have weight, as columns of the likelihood matrix.
struct MixingWeights {
  std::vector<Index> support;
  Vector weights;
};

/// The weights g ≥ 0 that maximise Σ_i log (Lg)_i, by Newton steps on an active set (after Wang 2007). It stops when no
/// column's mean of L_ij/(Lg)_i is above 1 + 1e-10, which certifies the optimum. Each row of L has a largest entry
/// near 1.
MixingWeights maximise_mixture_likelihood(const Matrix& likelihood);

}  // namespace riskcurve
