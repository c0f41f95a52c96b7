
#include <utility>

#include "core/engine/noise_map.hpp"
#include "core/engine/probes.hpp"
#include "core/engine/routes/evaluator.hpp"
#include "core/engine/routes/pole.hpp"
#include "core/engine/routes/record.hpp"
#include "core/numerics/pack.hpp"
#include "core/numerics/panels.hpp"
#include "core/random/pcg.hpp"

namespace riskcurve {
namespace {

/// out = (a − b)ᵗH(a − b), in one pass where H is diagonal.
void difference_form(const Operator& metric, const Block& a, const Block& b, double* out, Scratch scratch) {
  if (metric.is_uniform()) {
    sum_columns(a.rows(), a.cols(), out, [a = a.data(), b = b.data()](Index at, Index) {
      return (load(a + at) - load(b + at)) * (load(a + at) - load(b + at));
    });
    fill(out, a.rows(), [out, scale = metric.multiple()](Index i) { return scale * load(out + i); });
    return;
  }
  Block difference = scratch.block(a.rows(), a.cols());
  difference = a - b;
  metric.quadratic_form(difference, out, scratch);
}

class FullEvaluator final : public Evaluator {
 public:
  FullEvaluator(const Tile& tile, const Jobs& jobs)
      : model_(tile.model()),
        jobs_(jobs),
        scalar_(jobs.front()->estimator().scalar_shape()),
        pull_(scalar_ && !tile.is_plain() ? pull_order(*scalar_) : 0),
        rotated_(works_rotated(tile, *jobs.front())),
        rotate_(rotated_ ? model_.covariance().eigenbasis().vectors.transposed() : Operator::identity(model_.length())),
        points_(tile.size) {
    request_.rotated = rotated_;
    for (const Job* job : jobs) {
      const auto& form = job->loss().form;
      metrics_.push_back(form ? turned(form->metric) : Operator());
      first_output_.push_back(static_cast<Index>(form ? request_.metrics.size() : request_.entries.size()));
      needs_rule_ = needs_rule_ || !job->pair->scoring.corrects_flat();
      if (job->loss().future && tile.is_plain()) future_root_ = model_.future_covariance().root();
      if (!job->slots.needs_reduction() && job->part != Part::coverage) continue;
      if (form) request_.metrics.push_back(metrics_.back());
      request_.entries.insert(request_.entries.end(), job->entries.begin(), job->entries.end());
    }
    const Estimator& rule = jobs.front()->estimator();
    if (needs_rule_ && pull_ == 0 && !tile.theta().prior_covariance) noise_map_ = {rule, rotate_.transposed()};
    const std::shared_ptr<const Kernel> common = needs_rule_ && !rule.traits().local ? rule.kernel(request_) : nullptr;
    for_each_task(tile.size, [&](Index i) {
      const auto near = [&](const Operator& root) { return neighbourhood_of(tile.problem, tile.first + i, root); };
      const auto localised = [&](const std::shared_ptr<const Marginal>& marginal, const Operator& root) {
        const auto local = marginal->near(near(root));
        return local ? local : marginal;
      };
      Point& point = points_[i];
      point.theta = tile.theta().at(tile.first + i);
      point.mapped = noise_map_.of_theta(point.theta);
      point.kernel = common || !needs_rule_
                         ? common
                         : rule.kernel({request_.metrics, request_.entries, near(model_.root()), rotated_});
      for (const Job* job : jobs) {
        const auto& ratio = job->pair->scoring.ratio;
        point.ratios.push_back(ratio ? MarginalRatio{localised(ratio->of_x, model_.root()),
                                                     localised(ratio->of_w, ratio->root_w), ratio->root_w}
                                     : MarginalRatio());
      }
    });
  }

  void add(const Draws& draws, const Sink& sink, Scratch scratch) const override {
    Block future = scratch.block(draws.lanes(), future_root_ ? model_.length() : 0);
    if (future_root_) {
      pcg_normals(draws.range, Purpose::future, future, scratch);
      future = future_root_->apply(future, scratch);
    }
    // εᵗHε does not depend on θ.
    Block mle = scratch.block(draws.lanes(), static_cast<Index>(jobs_.size()));
    const Block noise = rotate_.apply(draws.noise, scratch);
    if (pull_ == 0) mle_forms(noise, mle, scratch);
    const Block mapped = noise_map_.of_noise(draws.white, noise, scratch);
    for (Index i = 0; i < static_cast<Index>(points_.size()); ++i) {
      if (sink.wants(jobs_, i)) add_point(draws, {noise, future, mle, mapped}, i, sink, scratch);
    }
  }

 private:
  /// What the points share of a block, besides its draws.
  struct Shared {
    Block noise, future, mle, mapped;
  };

  struct Point {
    Vector theta, mapped;
    std::shared_ptr<const Kernel> kernel;
    std::vector<MarginalRatio> ratios;  // for each job
  };
  /// One block at one point.
  struct Lanes {
    const Draws& draws;
    const Point& point;
    Block x, noise, future;
    const double* weight;
    KernelOutput out;
    double* squared_error;  // ‖δ − θ‖², once a job has needed it
    bool has_squared_error = false;
  };

  Operator turned(const Operator& metric) const {
    if (!rotated_ || metric.is_uniform()) return metric;
    return Operator::diagonal(model_.covariance().eigenbasis().values.cwiseInverse()) *
           model_.precision_multiple(metric).value_or(1);
  }

  void mle_forms(const Block& noise, Block out, Scratch scratch) const {
    for (Index j = 0; j < out.cols(); ++j) {
      const Job& job = *jobs_[j];
      const auto& form = job.loss().form;
      if (form && (job.slots.mle >= 0 || job.pair->scoring.corrects_flat()))
        metrics_[j].quadratic_form(noise, column(out, j), scratch);
    }
  }

  /// Moves x, and returns the noise that goes with it.
  Block pull(const Draws& draws, Block x, double* weight, Scratch& scratch) const {
    const Block residual = to_white_.apply(scalar_->to_residual.apply(x, scratch), scratch);
    Block work = scratch.block(x.rows(), 3), noise = scratch.block(x.rows(), x.cols()),
          pulled = scratch.block(x.rows(), x.cols());
    lane_dot(residual, residual, column(work, 0));
    lane_dot(residual, draws.white, column(work, 1));
    pull_toward_pole(pull_, scalar_->k, x.rows(), column(work, 0), column(work, 1), column(work, 2), weight);
    pulled = residual.colwise() * (1 - work.col(2));
    const Block step = model_.root().apply(pulled, scratch);
    x -= step;
    noise = draws.noise - step;
    return noise;
  }

  void add_point(const Draws& draws, const Shared& shared, Index index, const Sink& sink, Scratch scratch) const {
    const auto& [shared_noise, future, mle, mapped_noise] = shared;
    const Index n = draws.lanes(), length = model_.length();
    const Point& point = points_[index];
    Block x = scratch.block(n, length);
    add_to_lanes(draws.noise, point.theta, x);
    if (draws.spread.size() > 0) x += draws.spread;
    double* weight = pull_ > 0 ? scratch.lanes(n) : nullptr;
    const Block noise = pull_ > 0 ? pull(draws, x, weight, scratch) : shared_noise;
    if (pull_ > 0) mle_forms(noise, mle, scratch);
    Lanes lanes{draws, point, x, noise, future, weight, KernelOutput(request_, n, length, scratch), scratch.lanes(n)};
    const Block mapped = NoiseMap::joined(mapped_noise, point.mapped, scratch);
    if (needs_rule_) point.kernel->apply({x, draws.s, draws.wishart, mapped}, lanes.out, scratch);
    for (Index j = 0; j < mle.cols(); ++j) {
      const Job& job = *jobs_[j];
      Sum* sums = sink.at(&job, index);
      if (!sums) continue;
      if (job.part == Part::bias) {
        add_bias(lanes, sums, scratch);
      } else if (!job.entries.empty()) {
        add_entries(lanes, job, first_output_[j], sums, scratch);
      } else if (job.pair->scoring.corrects_flat()) {
        add_bayes_predictor(lanes, job, point.ratios[j], column(mle, j), sums, scratch);
      } else {
        add_loss(lanes, job, metrics_[j], first_output_[j], column(mle, j), sums, scratch);
      }
    }
  }

  static Block theta_of(const Lanes& lanes, Scratch& scratch) {
    Block theta = scratch.block(lanes.x.rows(), lanes.x.cols());
    theta.rowwise() = lanes.point.theta.transpose().array();
    if (lanes.draws.spread.size() > 0) theta += lanes.draws.spread;
    return theta;
  }

  void add_loss(Lanes& lanes, const Job& job, const Operator& metric, Index output, const double* mle, Sum* sums,
                Scratch scratch) const {
    const Index n = lanes.x.rows(), length = lanes.x.cols();
    const Loss& loss = job.loss();
    double *error = scratch.lanes(n), *moved = scratch.lanes(n);
    LossLanes values{
        .count = lanes.draws.range.count, .error = error, .mle = mle, .moved = moved, .weight = lanes.weight};
    if (!loss.form) {
      Block estimate = scratch.block(n, length);
      estimate = lanes.x - lanes.out.shift;
      const Block theta = theta_of(lanes, scratch);
      loss.function(estimate, theta, error, scratch);
      return record_lanes(job, 0, values, sums);
    }

    if (loss.future && future_root_) {
      Block apart = scratch.block(n, length);
      apart = lanes.noise - lanes.future;
      difference_form(metric, apart, lanes.out.shift, error, scratch);
      Block(error, n, 1) -= loss.form->offset;  // Y's noise is drawn, and so is not added again
    } else if (metric.is_uniform()) {
      if (!std::exchange(lanes.has_squared_error, true))
        difference_form(Operator::identity(length), lanes.noise, lanes.out.shift, lanes.squared_error, scratch);
      values.error = lanes.squared_error;
      values.error_scale = metric.multiple();
    } else {
      difference_form(metric, lanes.noise, lanes.out.shift, error, scratch);
    }
    if (job.slots.needs_reduction()) {
      metric.quadratic_form(lanes.out.shift, moved, scratch);
      values.reduction = column(lanes.out.traces, output);
    }
    record_lanes(job, 0, values, sums);
  }

  void add_bayes_predictor(const Lanes& lanes, const Job& job, const MarginalRatio& ratio, const double* mle, Sum* sums,
                           Scratch scratch) const {
    const Index n = lanes.x.rows();
    Block work = scratch.block(n, 4), theta = theta_of(lanes, scratch);
    double* error = column(work, 3);
    if (const RadialGain* gain = job.pair->scoring.gain.get()) {
      Block of_x = scalar_->to_residual.apply(lanes.x, scratch);
      const Block of_theta = scalar_->to_residual.apply(theta, scratch);
      lane_dot(of_x, of_x, column(work, 0));
      difference_form(Operator::identity(theta.cols()), of_x, of_theta, column(work, 1), scratch);
      lane_dot(of_theta, of_theta, column(work, 2));
      gain->add({n, column(work, 0), column(work, 1), column(work, 2)}, mle, 1, error, scratch);
    } else {
      // Only the mean of log m(W) matters, so W may share X's normals.
      theta += ratio.root_w.apply(lanes.draws.white, scratch);
      ratio.of_x->log_density(lanes.x, column(work, 0), scratch);
      ratio.of_w->log_density(theta, column(work, 1), scratch);
      fill(error, n, [&](Index i) { return load(mle + i) + (load(column(work, 0) + i) - load(column(work, 1) + i)); });
    }
    record_lanes(job, 0, {.count = lanes.draws.range.count, .error = error, .mle = mle, .weight = lanes.weight}, sums);
  }

  static void add_bias(const Lanes& lanes, Sum* sums, Scratch scratch) {
    // The mean error is that of −shift, since the noise has mean 0.
    Block error = scratch.block(lanes.x.rows(), 1);
    for (Index i = 0; i < lanes.x.cols(); ++i) {
      error = -lanes.out.shift.col(i);
      record_values(error.data(), lanes.weight, lanes.draws.range.count, sums[i]);
    }
  }

  void add_entries(const Lanes& lanes, const Job& job, Index output, Sum* sums, Scratch scratch) const {
    Block work = scratch.block(lanes.x.rows(), 3);
    const Block &noise = lanes.noise, &shift = lanes.out.shift;
    if (job.part == Part::losses && job.slots.count == 1)
      return record_entries(job, noise, shift, lanes.draws.range.count, sums);
    for (Index c = 0; c < job.components(); ++c) {
      const auto [i, j] = job.entries[c];
      work.col(0) = (noise.col(i) - shift.col(i)) * (noise.col(j) - shift.col(j));
      if (job.part == Part::coverage) {
        work.col(1) = kIntervalWidth * kIntervalWidth * (model_.covariance()(i, i) - lanes.out.entries.col(output + c));
        work.col(0) =
            (work.col(0) <= work.col(1)).cast<double>() + 0 * (work.col(0) + work.col(1));  // a NaN must get through
      }
      if (job.slots.mle >= 0) work.col(1) = noise.col(i) * noise.col(j);
      const bool reduces = job.slots.needs_reduction();
      if (reduces) work.col(2) = shift.col(i) * shift.col(j);
      record_lanes(job, c,
                   {lanes.draws.range.count, column(work, 0), 1, 1, column(work, 1), column(work, 2),
                    reduces ? column(lanes.out.entries, output + c) : nullptr, lanes.weight},
                   sums);
    }
  }

  const Model& model_;
  Jobs jobs_;
  const ScalarShape* scalar_;
  int pull_;
  Operator to_white_ = pull_ > 0 ? scalar_->residual.transposed() : Operator();
  bool rotated_;  // if so, the noise, the shift and the metrics are in Σ's eigenvectors
  Operator rotate_;
  std::vector<Operator> metrics_;  // of each job that has a form
  KernelRequest request_;
  std::vector<Index> first_output_;  // each job's place in the kernel's traces or entries
  bool needs_rule_ = false;
  std::optional<Operator> future_root_;
  NoiseMap noise_map_;
  std::vector<Point> points_;
};

}  // namespace

bool works_rotated(const Tile& tile, const Job& job) {
  constexpr double kMostCondition = 1e6;  // past it the small eigenvalues lose digits that 1/d needs
  const Model& model = tile.model();
  if (!job.estimator().traits().rotates || model.covariance().is_diagonal() || job.part != Part::losses ||
      !job.loss().form || job.loss().future || job.pair->scoring.corrects_flat())
    return false;
  if (job.form().metric.is_uniform()) return true;
  const Vector d = model.covariance().eigenbasis().values;
  return d.maxCoeff() < kMostCondition * d.minCoeff() && model.precision_multiple(job.form().metric);
}

std::unique_ptr<Evaluator> full_evaluator(const Tile& tile, const Jobs& jobs) {
  return std::make_unique<FullEvaluator>(tile, jobs);
}

}  // namespace riskcurve
