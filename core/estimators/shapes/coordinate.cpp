#include "core/estimators/shapes/coordinate.hpp"

namespace riskcurve {
namespace {

class CoordinateKernel final : public StandardisedKernel {
 public:
  CoordinateKernel(const Curve& curve, const Model& model, const KernelRequest& request)
      : StandardisedKernel(model, request), curve_(curve) {}

 private:
  void shrink(const Block& z, Block shift, double* slope, Scratch scratch) const override {
    constexpr Index kStride = 1024;  // keeps a curve's temporaries in the first cache
    for (Index first = 0; first < z.size(); first += kStride) {
      curve_.evaluate(z.data() + first, std::min(kStride, z.size() - first), shift.data() + first,
                      slope ? slope + first : nullptr, scratch);
    }
  }

  const Curve& curve_;
};

}  // namespace

StandardisedKernel::StandardisedKernel(const Model& model, const KernelRequest& request)
    : covariance_(model.covariance()),
      deviations_(covariance_.diagonal_entries().cwiseSqrt()),
      entries_(request.entries) {
  standardise_ = Operator::diagonal(deviations_.cwiseInverse());
  for (const Operator& metric : request.metrics) trace_weights_.push_back((metric * covariance_).diagonal_entries());
}

void StandardisedKernel::apply(const Observed& observed, KernelOutput& out, Scratch scratch) const {
  const bool reduces = !trace_weights_.empty() || !entries_.empty();
  const Block z = standardise_.apply(observed.x, scratch);
  Block slope = scratch.block(z.rows(), reduces ? z.cols() : 0);
  shrink(z, out.shift, reduces ? slope.data() : nullptr, scratch);
  if (z.data() != observed.x.data()) out.shift.rowwise() *= deviations_.transpose().array();
  for (Index m = 0; m < out.traces.cols(); ++m) lane_dot(slope, trace_weights_[m], column(out.traces, m));
  for (Index e = 0; e < out.entries.cols(); ++e) {
    const auto [i, j] = entries_[e];
    out.entries.col(e) = (slope.col(i) + slope.col(j)) * (covariance_(i, j) / 2);
  }
}

std::unique_ptr<Kernel> CoordinateRule::kernel(const KernelRequest& request) const {
  return std::make_unique<CoordinateKernel>(*shape_.shift, model(), request);
}

double universal_threshold(const Model& model) { return std::sqrt(2 * std::log(static_cast<double>(model.p()))); }

}  // namespace riskcurve
