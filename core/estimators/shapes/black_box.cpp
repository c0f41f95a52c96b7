#include "core/estimators/shapes/black_box.hpp"

#include "core/numerics/pack.hpp"

namespace riskcurve {
namespace {

/// Column c of RL⁻ᵗ is the derivative of x − δ along column c of L, so R is a sum of p outer products.
class FiniteDifferenceKernel final : public Kernel {
 public:
  FiniteDifferenceKernel(const Model& model, EstimateFunction estimate, const KernelRequest& request)
      : root_(model.root()), estimate_(std::move(estimate)), metrics_(request.metrics), entries_(request.entries) {}

  void apply(const Observed& observed, KernelOutput& out, Scratch scratch) const override {
    const Block& x = observed.x;
    estimate_(observed, out.shift, scratch);
    out.shift = x - out.shift;
    if (metrics_.empty() && entries_.empty()) return;
    out.traces.setZero();
    out.entries.setZero();
    Block derivative = scratch.block(x.rows(), x.cols());
    Block trace = scratch.block(x.rows(), 1);
    for (Index c = 0; c < x.cols(); ++c) {
      const Vector direction = root_ * Vector(Vector::Unit(x.cols(), c));
      differentiate(observed, out.shift, direction, derivative, scratch);
      for (Index m = 0; m < out.traces.cols(); ++m) {
        lane_dot(derivative, metrics_[m] * direction, trace.data());
        out.traces.col(m) += trace.col(0);
      }
      for (Index e = 0; e < out.entries.cols(); ++e) {
        const auto [i, j] = entries_[e];
        if (direction[i] == 0 && direction[j] == 0) continue;
        out.entries.col(e) += (derivative.col(i) * direction[j] + derivative.col(j) * direction[i]) / 2;
      }
    }
  }

 private:
  void differentiate(const Observed& observed, const Block& shift, const Vector& direction, Block out,
                     Scratch scratch) const {
    constexpr double kStep = 1e-5;  // in standard deviations
    const auto one_sided = [&](double step) {
      Block moved = scratch.block(shift.rows(), shift.cols());
      Block slope = scratch.block(shift.rows(), shift.cols());
      add_to_lanes(observed.x, step * direction, moved);
      estimate_({moved, observed.s, observed.wishart}, slope, scratch);
      slope = (moved - slope - shift) / step;
      return slope;
    };
    const Block forward = one_sided(kStep), backward = one_sided(-kStep);
    // A step across a jump gives a huge quotient on one side. The derivative between the jumps is the other side's.
    fill(out.data(), out.size(), [&, size = 10 * direction.norm()](Index i) {
      const Pack f = load(forward.data() + i), b = load(backward.data() + i);
      const Pack smaller = magnitude(f) < magnitude(b) ? f : b;
      return magnitude(f - b) > size + magnitude(smaller) ? smaller : (f + b) / 2;
    });
  }

  Operator root_;
  EstimateFunction estimate_;
  std::vector<Operator> metrics_;
  std::vector<Entry> entries_;
};

class BlackBox final : public Estimator {
 public:
  BlackBox(ModelPtr model, EstimateFunction estimate, Traits traits)
      : Estimator(std::move(model), traits), estimate_(std::move(estimate)) {}

  std::unique_ptr<Kernel> kernel(const KernelRequest& request) const override {
    return finite_difference_kernel(model(), estimate_, request);
  }

 private:
  EstimateFunction estimate_;
};

}  // namespace

std::unique_ptr<Kernel> finite_difference_kernel(const Model& model, EstimateFunction estimate,
                                                 const KernelRequest& request) {
  return std::make_unique<FiniteDifferenceKernel>(model, std::move(estimate), request);
}

EstimateFunction estimate_of(std::shared_ptr<const Kernel> kernel) {
  return [kernel = std::move(kernel)](const Observed& observed, Block estimate, Scratch scratch) {
    KernelOutput out({}, estimate.rows(), estimate.cols(), scratch);
    kernel->apply(observed, out, scratch);
    estimate = observed.x - out.shift;
  };
}

EstimatorPtr black_box_estimator(ModelPtr model, EstimateFunction estimate, Traits traits) {
  traits.sure_helps = false;
  return std::make_shared<BlackBox>(std::move(model), std::move(estimate), traits);
}

}  // namespace riskcurve
