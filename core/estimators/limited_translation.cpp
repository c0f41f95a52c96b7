// Efron and Morris (1972): another rule's δ_i, kept within x_i ± limit·σ_i.

#include <algorithm>

#include "core/estimators/shapes/black_box.hpp"

namespace riskcurve {
namespace {

/// A clipped coordinate has no reduction, and the others keep the inner rule's. That settles diagonal entries and
/// metrics.
class ClippingKernel final : public Kernel {
 public:
  ClippingKernel(const Estimator& inner, Vector limits, const KernelRequest& request)
      : limits_(std::move(limits)), entries_(request.entries) {
    for (const Operator& metric : request.metrics) weights_.push_back(metric.diagonal_entries());
    inner_request_.near = request.near;
    for (Index i = 0; i < limits_.size() && !(weights_.empty() && entries_.empty()); ++i)
      inner_request_.entries.push_back({i, i});
    inner_ = inner.kernel(inner_request_);
  }

  void apply(const Observed& observed, KernelOutput& out, Scratch scratch) const override {
    KernelOutput inner(inner_request_, observed.x.rows(), observed.x.cols(), scratch);
    inner_->apply(observed, inner, scratch);
    for (Index i = 0; i < limits_.size(); ++i) {
      const auto shift = inner.shift.col(i);
      out.shift.col(i) = shift.max(-limits_[i]).min(limits_[i]) + 0 * shift;  // a NaN must get through
      if (i < inner.entries.cols()) inner.entries.col(i) = (shift.abs() > limits_[i]).select(0, inner.entries.col(i));
    }
    for (Index m = 0; m < out.traces.cols(); ++m) lane_dot(inner.entries, weights_[m], column(out.traces, m));
    for (Index e = 0; e < out.entries.cols(); ++e) out.entries.col(e) = inner.entries.col(entries_[e].i);
  }

 private:
  Vector limits_;
  std::vector<Entry> entries_;
  std::vector<Vector> weights_;
  KernelRequest inner_request_;
  std::unique_ptr<Kernel> inner_;
};

class LimitedTranslation final : public Estimator {
 public:
  LimitedTranslation(const ModelPtr& model, EstimatorPtr inner, double limit)
      : Estimator(model, {.continuous = inner->traits().continuous,
                          // It is cheap for diagonal metrics only, and a trait cannot depend on the loss.
                          .sure_helps = false,
                          .local = inner->traits().local}),
        inner_(std::move(inner)),
        limits_(limit * model->covariance().diagonal_entries().cwiseSqrt()) {}

  std::unique_ptr<Kernel> kernel(const KernelRequest& request) const override {
    if (std::ranges::all_of(request.metrics, &Operator::is_diagonal) &&
        std::ranges::all_of(request.entries, [](Entry e) { return e.i == e.j; })) {
      return std::make_unique<ClippingKernel>(*inner_, limits_, request);
    }
    return finite_difference_kernel(model(), estimate_of(kernel({.near = request.near})), request);
  }

  const Target* target() const override { return inner_->target(); }
  const AffineMap* first_map() const override { return inner_->first_map(); }

 private:
  EstimatorPtr inner_;
  Vector limits_;
};

}  // namespace

EstimatorKind limited_translation_kind() {
  return {"limited-translation",
          "another rule, kept within `limit` standard deviations of each x_i",
          {{"estimator", "the name of that rule"}, {"limit", "default 1"}},
          "estimator = \"base\"\nlimit = 0.5",
          [](Options& options, const ModelPtr& model) {
            require_known_covariance(options, *model);
            return std::make_shared<LimitedTranslation>(model, options.estimator("estimator"),
                                                        options.has("limit") ? options.non_negative("limit") : 1);
          }};
}

}  // namespace riskcurve
