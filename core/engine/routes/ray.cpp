// Along θ = c + tu, with ε = X − θ and δ = X − g(S)·a, each of S, aᵗHε and aᵗHa is a polynomial in t. Their
// coefficients cost O(p) or O(p²) once for a draw, and each point then costs O(1).

#include "core/engine/routes/evaluator.hpp"
#include "core/engine/routes/line.hpp"
#include "core/engine/routes/record.hpp"
#include "core/estimators/shapes/scalar.hpp"
#include "core/numerics/pack.hpp"

namespace riskcurve {
namespace {

/// at_zero + t · slope, in each lane.
struct LaneLine {
  const double *at_zero, *slope;

  /// base + factor · block·line.
  LaneLine(const double* base, double factor, const Block& block, const VectorLine& line, Scratch& scratch)
      : at_zero(base) {
    const Index n = block.rows();
    double* out = scratch.lanes(n);
    if (line.slope.size() > 0) lane_dot(block, line.slope, out);
    fill(out, n, [=, any = line.slope.size() > 0](Index i) { return any ? factor * load(out + i) : Pack{}; });
    slope = out;
    if (line.origin.size() == 0) return;
    out = scratch.lanes(n);
    lane_dot(block, line.origin, out);
    fill(out, n, [=](Index i) { return load(base + i) + factor * load(out + i); });
    at_zero = out;
  }
  LaneLine() = default;

  Pack operator()(Index i, double t) const { return load(at_zero + i) + t * load(slope + i); }
};

class RayEvaluator final : public Evaluator {
 public:
  RayEvaluator(const Tile& tile, const Jobs& jobs)
      : jobs_(jobs),
        points_(tile.size),
        scalar_(jobs.front()->estimator().scalar_shape()),
        shape_(scalar_ ? *scalar_ : *jobs.front()->estimator().linear_shape()),
        whitened_(works_on_white(tile.model(), *jobs.front())),
        shrink_(shape_.shrink),
        variance_(tile.model().variance()),
        law_(scalar_ ? tile.model().scale_law(scalar_->k) : ScaleLaw()) {
    const Model& model = tile.model();
    if (whitened_) shrink_ = scalar_ ? scalar_->residual.transposed() : model.whiten() * shrink_ * model.root();
    for (const Job* job : jobs) {
      const Operator& given = job->form().metric;
      const Operator metric =
          whitened_ ? Operator::identity(given.size(), model.precision_multiple(given).value_or(1)) : given;
      const auto shared = std::ranges::find_if(
          metrics_, [&](const Metric& known) { return known.base.is_uniform() && metric.is_uniform(); });
      const Operator base = metric.is_uniform() ? Operator::identity(metric.size()) : metric;
      Metric& chosen = shared != metrics_.end() ? *shared : metrics_.emplace_back(Metric{base});
      if (job->slots.needs_reduction() && !chosen.reduces)
        chosen.trace = whitened_ ? shape_.shrink.trace() : base.trace_with(shrink_ * model.covariance());
      chosen.jobs.emplace_back(job, metric.is_uniform() ? metric.multiple() : 1);
      if (const auto& gain = job->pair->scoring.gain) gains_.emplace(job, job->is_rough ? gain->rough() : *gain);
      if (scalar_ && job->is_rough && !rough_factor_) rough_factor_ = scalar_->profile.factor->rough();
      chosen.reduces = chosen.reduces || job->slots.needs_reduction();
      reduces_ = reduces_ || chosen.reduces;
    }
    if (shape_.is_mle()) return;
    for_each_line(tile, jobs.front()->estimator(), [&](Line line) {
      if (whitened_) line.direction = line.direction.mapped(model.whiten());
      for (Metric& metric : metrics_)
        metric.lines.emplace_back(line.direction.mapped(metric.base),
                                  Parabola::squared_length(line.direction, metric.base));
      line.direction = {};
      lines_.push_back(std::move(line));
    });
  }

  bool needs_noise() const override { return !whitened_; }

  void add(const Draws& draws, const Sink& sink, Scratch scratch) const override {
    const Block& noise = whitened_ ? draws.white : draws.noise;
    if (shape_.is_mle()) return add_mle(noise, draws.range.count, sink, scratch);
    const Index n = draws.lanes();
    const Block residual = scalar_ ? residual_of(draws, scratch) : noise;
    const Block a = scalar_ && !whitened_ ? scalar_->direction(noise, residual, scratch)
                                          : shrink_.apply(scalar_ ? residual : noise, scratch);
    double* noise_distance = scratch.lanes(n);
    if (scalar_) lane_dot(residual, residual, noise_distance);
    thread_local std::vector<MetricLanes> forms;
    forms.clear();
    for (const Metric& metric : metrics_) {
      Block products = scratch.block(n, 3);
      Scratch temporary = scratch;
      const Block weighted = metric.base.apply(noise, temporary);
      lane_dot(weighted, noise, column(products, 0));
      const bool same = a.data() == noise.data();
      if (!same) lane_dot(weighted, a, column(products, 1));
      if (!same) metric.base.quadratic_form(a, column(products, 2), temporary);
      forms.push_back({products.data(), column(products, same ? 0 : 1), column(products, same ? 0 : 2)});
    }
    for (std::size_t l = 0; l < lines_.size(); ++l) {
      Scratch local = scratch;
      const LaneLine distance = scalar_ ? LaneLine(noise_distance, 2, residual, lines_[l].residual, local) : LaneLine();
      for (std::size_t m = 0; m < metrics_.size(); ++m) {
        const auto& [weighted_line, length] = metrics_[m].lines[l];
        forms[m].cross = LaneLine(forms[m].noise_cross, 1, noise, weighted_line, local);
        forms[m].square = LaneLine(forms[m].noise_square, 2, a, weighted_line, local);
        forms[m].length = length;
      }
      for (const auto [point, t] : lines_[l].points) {
        if (sink.wants(jobs_, point))
          add_point({draws, distance, noise_distance, lines_[l].distance(t), forms, point, t}, sink, local);
      }
    }
  }

 private:
  /// A metric up to a factor: all multiples of the identity share one.
  struct Metric {
    Operator base;
    double trace = 0;                                 // tr(HBΣ)
    std::vector<std::pair<const Job*, double>> jobs;  // each with its factor
    bool reduces = false;
    std::vector<std::pair<VectorLine, Parabola>> lines;  // H·B(θ − centre), and its squared length
  };
  struct MetricLanes {
    const double *mle, *noise_cross, *noise_square;  // εᵗHε, and the next two at θ = centre
    LaneLine cross, square;                          // aᵗHε and aᵗHa, the latter less `length`
    Parabola length;
  };
  struct PointLanes {
    const Draws& draws;
    LaneLine distance;  // S less μ²
    const double* noise_distance;
    double theta_distance;
    const std::vector<MetricLanes>& forms;
    Index point;
    double t;
  };

  /// Fz. A dense F ends in L, which the noise has had already.
  Block residual_of(const Draws& draws, Scratch& scratch) const {
    return scalar_->residual.map() && !whitened_ ? scalar_->to_residual.map.apply(draws.noise, scratch)
                                                 : scalar_->residual.apply(draws.white, scratch);
  }

  /// The MLE's loss is the same at every θ.
  void add_mle(const Block& noise, Index count, const Sink& sink, Scratch scratch) const {
    Block lanes = scratch.block(noise.rows(), 2);
    lanes.col(1).setZero();
    for (const Metric& metric : metrics_) {
      metric.base.quadratic_form(noise, lanes.data(), scratch);
      for (const auto& [job, scale] : metric.jobs) {
        const Sum* first = nullptr;
        for (Index point = 0; point < points_; ++point) {
          Sum* sums = sink.at(job, point);
          if (sums && first) std::copy_n(first, job->columns, sums);
          if (!sums || first) continue;
          record_lanes(*job, 0, {count, lanes.data(), scale, scale, lanes.data(), column(lanes, 1), column(lanes, 1)},
                       sums);
          first = sums;
        }
      }
    }
  }

  void add_point(const PointLanes& at, const Sink& sink, Scratch scratch) const {
    const Index n = at.draws.lanes();
    Block work = scratch.block(n, 7);
    double *distance = column(work, 0), *g = column(work, 1), *slope = column(work, 2), *error = column(work, 3);
    double *moved = column(work, 4), *reduction = column(work, 5), *corrected = column(work, 6);
    const double t = at.t;
    if (scalar_) {
      fill(distance, n,
           [t, line = at.distance, mu = at.theta_distance](Index i) { return at_least(line(i, t) + mu, 1e-30); });
      if (at.draws.s)
        fill(distance, n, [=, s = at.draws.s, variance = variance_](Index i) {
          return load(distance + i) * variance / load(s + i);
        });
      (rough_factor_ ? *rough_factor_ : *scalar_->profile.factor)
          .evaluate(distance, n, g, reduces_ ? slope : nullptr, scratch);
    } else {
      work.col(1).setOnes();
      work.col(2).setZero();
    }
    for (std::size_t m = 0; m < metrics_.size(); ++m) {
      const MetricLanes form = at.forms[m];
      const auto square = [t, line = form.square, length = form.length(t)](Index i) { return line(i, t) + length; };
      fill(error, n, [=](Index i) {
        const Pack factor = load(g + i);
        return at_least(load(form.mle + i) + factor * (factor * square(i) - 2 * form.cross(i, t)), 0);
      });
      if (metrics_[m].reduces) {
        fill(moved, n, square);
        scalar_reduction({n, distance, g, slope}, law_, scalar_ ? scalar_->k : 0, metrics_[m].trace, moved, reduction);
        fill(moved, n, [=](Index i) { return load(g + i) * load(g + i) * load(moved + i); });
      }
      Sum error_sums;
      for (const auto& [job, scale] : metrics_[m].jobs) {
        Sum* sums = sink.at(job, at.point);
        if (!sums) continue;
        LossLanes lanes{at.draws.range.count, error, scale, scale, form.mle, moved, reduction, nullptr, &error_sums};
        if (job->pair->scoring.gain) {
          gains_.at(job).add({n, distance, at.noise_distance, nullptr, at.theta_distance}, form.mle, lanes.scale,
                             corrected, scratch);
          lanes.error = corrected;
          lanes.error_sums = nullptr;
          lanes.error_scale = 1;
        }
        record_lanes(*job, 0, lanes, sums);
      }
    }
  }

  Jobs jobs_;
  Index points_;
  const ScalarShape* scalar_;  // null for a linear rule, whose g is 1
  const LinearShape& shape_;
  bool whitened_;    // if so, ε is z, and every vector and metric is in its coordinates
  Operator shrink_;  // gives a: B, or if whitened L⁻¹BL, of which a scalar rule's residual has had all but Fᵗ
  double variance_;
  ScaleLaw law_;
  std::vector<Metric> metrics_;
  std::vector<Line> lines_;
  std::unique_ptr<Curve> rough_factor_;
  std::map<const Job*, RadialGain> gains_;
  bool reduces_ = false;
};

}  // namespace

bool works_on_white(const Model& model, const Job& job) {
  return !model.covariance().is_diagonal() && model.precision_multiple(job.form().metric);
}

std::unique_ptr<Evaluator> ray_evaluator(const Tile& tile, const Jobs& jobs) {
  return std::make_unique<RayEvaluator>(tile, jobs);
}

}  // namespace riskcurve
