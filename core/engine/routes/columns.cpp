// A coordinatewise rule under a diagonal metric needs only a few coordinates of X at a time, so they never leave the
// first cache.

#include "core/engine/routes/evaluator.hpp"
#include "core/engine/routes/record.hpp"
#include "core/estimators/shapes/coordinate.hpp"
#include "core/numerics/pack.hpp"

namespace riskcurve {
namespace {

class ColumnEvaluator final : public Evaluator {
 public:
  ColumnEvaluator(const Tile& tile, const Jobs& jobs)
      : curve_(*jobs.front()->estimator().coordinate_shape()->shift),
        jobs_(jobs),
        scales_(tile.model().covariance().diagonal_entries().cwiseSqrt().cwiseInverse()),
        means_(scales_.size(), tile.size) {
    for (Index i = 0; i < tile.size; ++i) means_.col(i) = tile.theta().at(tile.first + i).cwiseProduct(scales_);
    const Vector variances = tile.model().covariance().diagonal_entries();
    for (const Job* job : jobs) {
      const Operator& metric = job->form().metric;
      const Vector weights = metric.is_uniform() ? variances : Vector(metric * variances);
      const auto known = std::ranges::find(weights_, weights);
      metric_of_.push_back(known - weights_.begin());
      if (known == weights_.end()) weights_.push_back(weights);
      reduces_ = reduces_ || job->slots.needs_reduction();
    }
  }

  void add(const Draws& draws, const Sink& sink, Scratch scratch) const override {
    Block totals = scratch.block(draws.lanes(), 3 * std::ssize(weights_));
    for (Index point = 0; point < means_.cols(); ++point) {
      if (!sink.wants(jobs_, point)) continue;
      totals.setZero();
      const Index step = std::max<Index>(4, kCachedValues / draws.lanes() / 4 * 4);
      for (Index first = 0; first < scales_.size(); first += step)
        add_columns(columns(draws.noise, first, std::min(step, scales_.size() - first)), first, point, totals, scratch);
      for (std::size_t j = 0; j < jobs_.size(); ++j) {
        const Operator& metric = jobs_[j]->form().metric;
        const double scale = metric.is_uniform() ? metric.multiple() : 1;
        const Index at = 3 * metric_of_[j];
        if (Sum* sums = sink.at(jobs_[j], point))
          record_lanes(*jobs_[j], 0,
                       {draws.range.count, column(totals, at), scale, scale, nullptr, column(totals, at + 1),
                        column(totals, at + 2)},
                       sums);
      }
    }
  }

 private:
  static constexpr Index kCachedValues = 800;

  /// Each metric has three totals: the error, ‖X − δ‖² and the reduction.
  void add_columns(const Block& noise, Index first, Index point, Block totals, Scratch scratch) const {
    const Index n = noise.rows(), count = noise.cols();
    double *z = scratch.lanes(noise.size()), *shift = scratch.lanes(noise.size()), *slope = scratch.lanes(noise.size());
    const double *scale = scales_.data() + first, *e = noise.data();
    for (Index j = 0; j < count; ++j)
      fill(z + j * n, n, [from = e + j * n, factor = scale[j], mean = means_(first + j, point)](Index i) {
        return factor * load(from + i) + mean;
      });
    curve_.evaluate(z, noise.size(), shift, reduces_ ? slope : nullptr, scratch);
    for (Index m = 0; m < std::ssize(weights_); ++m) {
      const double* weight = weights_[m].data() + first;
      add_columns_to(n, count, column(totals, 3 * m), [=](Index at, Index j) {
        const Pack error = scale[j] * load(e + at) - load(shift + at);
        return weight[j] * error * error;
      });
      if (!reduces_) continue;
      add_columns_to(n, count, column(totals, 3 * m + 1),
                     [=](Index at, Index j) { return weight[j] * load(shift + at) * load(shift + at); });
      add_columns_to(n, count, column(totals, 3 * m + 2),
                     [=](Index at, Index j) { return weight[j] * load(slope + at); });
    }
  }

  const Curve& curve_;
  Jobs jobs_;
  Vector scales_;                // 1/σ_i
  Matrix means_;                 // θ_i/σ_i, a column for each point
  std::vector<Vector> weights_;  // H_ii σ_i², which all multiples of the identity share
  std::vector<Index> metric_of_;
  bool reduces_ = false;
};

}  // namespace

std::unique_ptr<Evaluator> column_evaluator(const Tile& tile, const Jobs& jobs) {
  return std::make_unique<ColumnEvaluator>(tile, jobs);
}

}  // namespace riskcurve
