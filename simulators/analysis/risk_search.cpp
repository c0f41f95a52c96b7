#include "simulators/analysis/risk_search.hpp"

#include <numeric>

#include "core/engine/noise_map.hpp"
#include "core/models/sampler.hpp"
#include "core/numerics/dense.hpp"
#include "simulators/analysis/gap_search.hpp"
#include "simulators/analysis/optimise.hpp"
#include "simulators/study/parallel.hpp"

namespace riskcurve {
namespace {

constexpr Index kMostVariables = 12;
constexpr std::uint64_t kSearchSeed = ~std::uint64_t{0};  // no study can have it

/// The MLE's risk less the rule's, over fixed draws, so that it is a smooth function of θ.
class SampledGain {
 public:
  SampledGain(const ModelPtr& model, const Estimator& rule, const Kernel& kernel, const QuadraticForm& loss,
              bool by_gap)
      : noise_map_(rule, Operator::identity(model->length())), kernel_(kernel), loss_(loss), by_gap_(by_gap) {
    const Sampler sampler(model, {}, true);
    const Index lanes = sampler.block_size(),
                count = std::clamp<Index>((Index{1} << 22) / model->length(), lanes, by_gap ? 1024 : 8192);
    Scratch scratch(arena_);
    for (Index first = 0; first < count; first += lanes)
      draws_.emplace_back(sampler.draw({kSearchSeed, 0, 1, first, lanes}, scratch)).add_noise(*model, scratch);
    for (const Draws& draws : draws_) mapped_.push_back(noise_map_.of_noise(draws.white, draws.noise, scratch));
  }

  double operator()(const Vector& theta) const {
    std::vector<double> sums(draws_.size());
    const Vector mapped = noise_map_.of_theta(theta);
    for_each_index(draws_.size(), [&](std::size_t b) { sums[b] = block_mean(b, theta, mapped); });
    const double gain = std::accumulate(sums.begin(), sums.end(), 0.0) / static_cast<double>(sums.size());
    return std::isnan(gain) ? -kInfinity : gain;  // the confirming run then names the draw
  }

 private:
  double block_mean(std::size_t block, const Vector& theta, const Vector& mapped_theta) const {
    const Draws& draws = draws_[block];
    thread_local Arena arena;
    Scratch scratch(arena);
    Block x = scratch.block(draws.lanes(), theta.size()), forms = scratch.block(draws.lanes(), 2);
    add_to_lanes(draws.noise, theta, x);
    const Observed observed{x, draws.s, draws.wishart, NoiseMap::joined(mapped_[block], mapped_theta, scratch)};
    if (by_gap_) return gaps_of(kernel_, loss_.metric, observed, scratch).gap.mean();
    KernelOutput out({}, x.rows(), x.cols(), scratch);
    kernel_.apply(observed, out, scratch);
    out.shift = draws.noise - out.shift;
    loss_.metric.quadratic_form(draws.noise, column(forms, 0), scratch);
    loss_.metric.quadratic_form(out.shift, column(forms, 1), scratch);
    forms = forms.unaryExpr([b = loss_.b](double t) { return saturated(b, t); });
    return (forms.col(0) - forms.col(1)).mean();
  }

  NoiseMap noise_map_;
  const Kernel& kernel_;
  const QuadraticForm& loss_;
  bool by_gap_;
  Arena arena_;
  std::vector<Draws> draws_;
  std::vector<Block> mapped_;  // of each block's noise
};

}  // namespace

Vector find_worst_theta(const ModelPtr& model, const Estimator& rule, const Kernel& kernel, const QuadraticForm& loss,
                        const Geometry& geometry, bool by_gap, const Vector& hint) {
  const SampledGain gain(model, rule, kernel, loss, by_gap);
  const auto gain_at = [&](const Vector& whitened) {
    return gain(geometry.to_x(*model, whitened.transpose()).transpose());
  };
  const Index length = model->length();
  Matrix rays = side_by_side(geometry.principal.leftCols(1), geometry.notable.leftCols(2)).colwise().normalized();
  rays = hint.size() > 0 ? side_by_side(hint.normalized(), rays.leftCols(2)) : side_by_side(rays, -rays.rightCols(2));
  Minimum best{Vector::Zero(length), gain_at(Vector::Zero(length))};
  for (int step = 0; std::pow(1.5, step) < geometry.reach; ++step) {
    for (Index j = 0; j < rays.cols(); ++j) {
      const Vector at = std::pow(1.5, step) * rays.col(j);
      if (const double value = gain_at(at); value < best.value) best = {at, value};
    }
  }
  if (length > 1 && std::isfinite(best.value)) {
    // In many dimensions, the span of the directions that matter.
    Matrix span = side_by_side(side_by_side(rays.leftCols(2), geometry.notable),
                               geometry.principal.leftCols(std::min<Index>(3, geometry.principal.cols())));
    span = length <= kMostVariables ? Matrix::Identity(length, length)
                                    : thin_qr(span + 1e-9 * random_directions(length, span.cols())).q;
    const auto in_span = [&](const Matrix& point) {
      return Vector::Constant(1, gain_at(product(span, point.transpose())));
    };
    const Minimum found =
        descend_roughly(in_span, inner_product(span, best.at), geometry.reach, std::abs(best.value) + 1e-300);
    if (found.value < best.value) best.at = product(span, found.at);
  }
  return geometry.to_x(*model, best.at.transpose()).transpose();
}

}  // namespace riskcurve
