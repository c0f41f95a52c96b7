#include "core/estimators/shapes/coordinate.hpp"
#include "core/numerics/pack.hpp"

namespace riskcurve {
namespace {

/// Batcher's merge exchange: it has no branches on the data, so it sorts every lane at once.
void sort_lanes(Pack* values, Index count) {
  const auto top = static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(count)) / 2);
  for (Index p = top; p > 0; p /= 2) {
    for (Index q = top, r = 0, d = p; d > 0; d = q - p, q /= 2, r = p) {
      for (Index start = r; start < count - d; start += 2 * p) {
        for (Index i = start; i < std::min(start + p, count - d); ++i) {
          const Pack first = values[i], second = values[i + d];
          values[i] = at_most(first, second);
          values[i + d] = at_least(first, second);
        }
      }
    }
  }
}

/// Its SURE holds the chosen λ fixed, and so is optimistic.
class SureThresholdKernel final : public StandardisedKernel {
 public:
  SureThresholdKernel(const Model& model, const KernelRequest& request)
      : StandardisedKernel(model, request), most_(universal_threshold(model)) {}

 private:
  void shrink(const Block& z, Block shift, double* slope, Scratch scratch) const override {
    const Index length = z.cols();
    Pack* sizes = packs(scratch, length);
    for (Index lane = 0; lane < z.rows(); lane += kPackSize) {
      for (Index j = 0; j < length; ++j) sizes[j] = magnitude(load(column(z, j) + lane));
      sort_lanes(sizes, length);
      Pack lambda{}, least{}, squares{};  // SURE − ℓ is 0 at λ = 0
      for (Index j = 0; j < length; ++j) {
        const Pack square = sizes[j] * sizes[j];
        squares += square;
        const Pack sure = squares + static_cast<double>(length - 1 - j) * square - 2 * static_cast<double>(j + 1);
        const auto better = (sure < least) & (sizes[j] <= most_);
        lambda = better ? sizes[j] : lambda;
        least = better ? sure : least;
      }
      for (Index at = lane; at < z.size(); at += z.rows()) {
        const Pack value = load(z.data() + at);
        store(shift.data() + at, at_most(at_least(value, -lambda), lambda));
        if (slope) store(slope + at, magnitude(value) > lambda ? Pack{} : splat(1));
      }
    }
  }

  double most_;
};

class SureThreshold final : public Estimator {
 public:
  explicit SureThreshold(ModelPtr model) : Estimator(std::move(model), {}) {}
  std::unique_ptr<Kernel> kernel(const KernelRequest& request) const override {
    return std::make_unique<SureThresholdKernel>(model(), request);
  }
};

}  // namespace

EstimatorKind sure_threshold_kind() {
  return {"sure-threshold",
          "soft thresholding at the λ in [0, √(2 log p)] that minimises SURE",
          {},
          "",
          [](Options& options, const ModelPtr& model) {
            require_known_covariance(options, *model);
            return std::make_shared<SureThreshold>(model);
          }};
}

}  // namespace riskcurve
