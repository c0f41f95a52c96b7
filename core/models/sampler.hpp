#pragma once

#include <optional>
#include <vector>

#include "core/models/model.hpp"
#include "core/models/theta.hpp"
#include "core/random/sobol.hpp"
#include "core/random/transforms.hpp"

namespace riskcurve {

/// A block of draws, before θ's own value is added. One block serves every point, rule and loss.
struct Draws {
  DrawRange range;
  Block white;   // z
  Block noise;   // X − θ = Lz; no columns until `add_noise`
  Block spread;  // θ less its prior mean; no columns when θ is fixed
  const double* s;
  Block wishart;

  Index lanes() const { return white.rows(); }
  /// It is apart because a dense L is the main cost of a draw, and some routes need only z.
  void add_noise(const Model& model, Scratch& scratch) {
    if (noise.size() == 0) std::construct_at(&noise, model.root().apply(white, scratch));
  }
};

/// Draws everything that the model observes, from PCG or from scrambled Sobol' points.
class Sampler {
 public:
  Sampler(ModelPtr model, const ThetaSet& theta, bool use_sobol);

  Draws draw(const DrawRange& range, Scratch& scratch) const;
  /// The lanes of a block. It follows from the model alone, so that no rule changes another's sums.
  Index block_size(bool costly_calls = false) const;

 private:
  Block normals(const DrawRange& range, Purpose purpose, Index first_dimension, Index count, Scratch& scratch) const;
  Block bartlett_factor(const DrawRange& range, Index first_dimension, Scratch& scratch) const;

  ModelPtr model_;
  std::optional<Operator> prior_root_;
  std::optional<Sobol> sobol_;
  std::vector<ChiSquare> chi_squares_;  // of s, or of the Wishart factor's diagonal
};

}  // namespace riskcurve
