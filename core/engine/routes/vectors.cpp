#include <map>

#include "core/engine/routes/evaluator.hpp"
#include "core/estimators/shapes/scalar.hpp"
#include "core/numerics/dense.hpp"

namespace riskcurve {
namespace {

/// A reflection that sends the first Sobol' coordinate, the most even one, along the direction in which the ray's
/// distance from the target changes fastest.
std::optional<Operator> leading_frame(const Tile& tile, const Estimator& rule) {
  if (tile.is_plain() || !tile.theta().is_ray() || !rule.target()) return std::nullopt;
  const Operator& whiten = tile.model().whiten();
  const Vector white = whiten * tile.theta().direction;
  Vector leading = white;
  if (const ScalarShape* shape = rule.scalar_shape()) {
    leading = shape->residual.transposed() * (shape->residual * white);
  } else {
    const Matrix basis = thin_qr(whiten.times(rule.target()->basis())).q;
    leading -= product(basis, inner_product(basis, white));
  }
  if (!(leading.norm() > 1e-8 * white.norm())) return std::nullopt;
  leading.normalize();
  leading[0] += leading[0] < -0.1 ? -1 : 1;
  leading.normalize();
  return Operator::identity(leading.size()).plus_low_rank(-2 * leading, leading);
}

class VectorRoute final : public Route {
 public:
  VectorRoute(const Tile& tile, const Jobs& jobs)
      : model_(tile.model()),
        sampler_(tile.problem.model, tile.theta(), !tile.is_plain()),
        block_size_(sampler_.block_size(jobs.front()->costly_calls())) {
    std::map<std::pair<RouteKind, bool>, Jobs> alike;
    for (const Job* job : jobs)
      alike[{job->route, job->route == RouteKind::ray ? works_on_white(model_, *job) : works_rotated(tile, *job)}]
          .push_back(job);
    for (const auto& [key, chosen] : alike) {
      const auto make = key.first == RouteKind::ray
                            ? ray_evaluator
                            : (key.first == RouteKind::columns ? column_evaluator : full_evaluator);
      for (const Jobs& group : by_estimator(chosen))
        rules_.push_back({group, make(tile, group), leading_frame(tile, group.front()->estimator())});
    }
  }

  Index block_size() const override { return block_size_; }

  void sample(const DrawRange& range, const Sink& sink, Scratch scratch) const override {
    Draws shared = sampler_.draw(range, scratch);
    for (const auto& [jobs, evaluator, frame] : rules_) {
      if (!sink.wants(jobs)) continue;
      if (!frame && evaluator->needs_noise()) shared.add_noise(model_, scratch);
      Scratch local = scratch;
      Draws draws =
          frame ? Draws{range,         frame->apply(shared.white, local), {nullptr, 0, 0}, shared.spread, shared.s,
                        shared.wishart}
                : shared;
      if (evaluator->needs_noise()) draws.add_noise(model_, local);
      evaluator->add(draws, sink, local);
    }
  }

 private:
  struct Evaluated {
    Jobs jobs;
    std::unique_ptr<Evaluator> evaluator;
    std::optional<Operator> frame;
  };
  const Model& model_;
  Sampler sampler_;
  Index block_size_;
  std::vector<Evaluated> rules_;
};

}  // namespace

std::unique_ptr<Route> vector_route(const Tile& tile, const Jobs& jobs) {
  return std::make_unique<VectorRoute>(tile, jobs);
}

}  // namespace riskcurve
