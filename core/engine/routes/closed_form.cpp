// A linear rule's error is N(w, C), with w = −B(θ − centre) and C = (I − B)Σ(I − B)ᵗ + BA₀Bᵗ, where A₀ is θ's prior
// covariance, if it has one.

#include "core/engine/routes/record.hpp"
#include "core/estimators/shapes/linear.hpp"
#include "core/numerics/special.hpp"

namespace riskcurve {
namespace {

class LinearMoments {
 public:
  LinearMoments(const Tile& tile, const Job& job)
      : job_(job), shape_(*job.estimator().linear_shape()), sigma_(tile.model().covariance()) {
    const Operator& b = shape_.shrink;
    const auto covariance_of = [&](const Operator& map) {  // as a square, whose traces need only its half
      if (!map.map()) return map * sigma_ * map.transposed();
      const Operator half = map * tile.model().root();
      return half * half.transposed();
    };
    const bool reduces = job.slots.needs_reduction() || job.part == Part::coverage;
    error_ = covariance_of(Operator::identity(b.size()) - b);
    reduction_ = reduces ? b * sigma_ : b * 0.0;
    moved_ = reduces ? covariance_of(b) : b * 0.0;
    if (const auto& prior = tile.theta().prior_covariance; prior && !shape_.is_mle()) {
      const Operator spread = b * *prior * b.transposed();
      error_ = error_ + spread;
      if (reduces) moved_ = moved_ + spread;
    }
    if (const auto& form = job.loss().form; form && !shape_.is_mle()) {
      risk_.emplace(*form, error_);
      traces_ = {0, form->metric.trace_with(moved_), form->metric.trace_with(reduction_)};
    }
  }

  /// Of each component.
  std::vector<LossMeans> at(const ThetaSet& theta, Index point) const {
    const auto& form = job_.loss().form;
    if (form && !risk_) return {{job_.part == Part::bias ? 0 : job_.mle_risks[0]}};
    const Vector bias = shape_.shrink * Vector(shape_.centre - theta.at(point));
    if (form && risk_) {
      const double squared = bias.dot(form->metric * bias);
      return {{job_.part == Part::bias ? squared : (*risk_)(bias), traces_.moved + squared, traces_.reduction}};
    }
    std::vector<LossMeans> means;
    for (const auto [i, j] : job_.entries) {
      const double squared = bias[i] * bias[j];
      if (job_.part == Part::coverage) {
        const double reach = kIntervalWidth * std::sqrt(std::max(0.0, sigma_(i, i) - reduction_(i, i))),
                     sd = std::sqrt(error_(i, i));
        means.push_back({sd > 0 ? normal_cdf((reach - bias[i]) / sd) - normal_cdf((-reach - bias[i]) / sd)
                                : static_cast<double>(squared == 0)});
      } else {
        means.push_back(
            {squared + (job_.part == Part::bias ? 0 : error_(i, j)), squared + moved_(i, j), reduction_(i, j)});
      }
    }
    return means;
  }

 private:
  const Job& job_;
  const LinearShape& shape_;
  const Operator& sigma_;
  Operator error_, moved_, reduction_;
  std::optional<NormalErrorRisk> risk_;
  LossMeans traces_{0};
};

class ClosedFormRoute final : public Route {
 public:
  ClosedFormRoute(const Tile& tile, const Jobs& jobs) {
    for (const Job* job : jobs) {
      const LinearMoments moments(tile, *job);
      for (Index point = 0; point < tile.size; ++point)
        results_.push_back({job, point, moments.at(tile.theta(), tile.first + point)});
    }
  }

  Index block_size() const override { return RunSettings::kMaxReplications; }
  void sample(const DrawRange& range, const Sink& sink, Scratch /*scratch*/) const override { add(sink, range.count); }
  void integrate(int /*level*/, const Sink& sink, Scratch /*scratch*/) const override { add(sink, 1); }

 private:
  void add(const Sink& sink, Index count) const {
    for (const auto& [job, point, means] : results_) {
      Sum* sums = sink.at(job, point);
      for (Index c = 0; sums && c < job->components(); ++c) record_means(*job, c, means[c], count, sums);
    }
  }

  struct Result {
    const Job* job;
    Index point;
    std::vector<LossMeans> means;
  };
  std::vector<Result> results_;
};

}  // namespace

std::unique_ptr<Route> closed_form_route(const Tile& tile, const Jobs& jobs) {
  return std::make_unique<ClosedFormRoute>(tile, jobs);
}

}  // namespace riskcurve
