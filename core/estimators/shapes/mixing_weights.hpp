#pragma once

#include <vector>

#include "core/numerics/block.hpp"

namespace riskcurve {

/// The atoms that have weight, as lanes of the likelihoods.
struct MixingWeights {
  std::vector<Index> support;
  Vector weights;
};

/// The weights g ≥ 0 that maximise Σ_i log (Lg)_i, by Newton steps on an active set (after Wang 2007). It stops when no
/// atom's mean of L_ij/(Lg)_i is above 1 + 1e-10, which certifies the optimum. The likelihoods have a lane for each
/// atom, and a column for each observation, whose largest entry is near 1.
MixingWeights maximise_mixture_likelihood(const Block& likelihood, Scratch scratch);

}  // namespace riskcurve
