#pragma once

#include "core/engine/routes/route.hpp"
#include "core/models/sampler.hpp"

namespace riskcurve {

/// Adds one estimator's jobs for a block of draws of all of X.
class Evaluator {
 public:
  virtual ~Evaluator() = default;
  virtual bool needs_noise() const { return true; }
  virtual void add(const Draws& draws, const Sink& sink, Scratch scratch) const = 0;
};

/// Whether a job on the ray route is better done on z itself: its metric is a multiple of a dense Σ⁻¹.
bool works_on_white(const Model& model, const Job& job);
/// Its jobs agree on that.
std::unique_ptr<Evaluator> ray_evaluator(const Tile& tile, const Jobs& jobs);
std::unique_ptr<Evaluator> column_evaluator(const Tile& tile, const Jobs& jobs);
/// Whether a job on the full route is better done in a dense Σ's eigenvectors, where its metric is diagonal too.
bool works_rotated(const Tile& tile, const Job& job);
/// Its jobs agree on that.
std::unique_ptr<Evaluator> full_evaluator(const Tile& tile, const Jobs& jobs);

}  // namespace riskcurve
