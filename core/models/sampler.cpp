#include "core/models/sampler.hpp"

#include <algorithm>

#include "core/random/pcg.hpp"

namespace riskcurve {

Sampler::Sampler(ModelPtr model, const ThetaSet& theta, bool use_sobol) : model_(std::move(model)) {
  const Index length = model_->length();
  Index dimensions = length;
  if (theta.prior_covariance) {
    prior_root_ = theta.prior_covariance->semidefinite_root();
    dimensions += length;
  }
  if (model_->scale() == Scale::unknown_variance) {
    chi_squares_.emplace_back(model_->df());
    dimensions += 1;
  } else if (model_->scale() == Scale::unknown_covariance) {
    for (Index i = 0; i < length; ++i) chi_squares_.emplace_back(model_->df() - static_cast<double>(i));
    dimensions += wishart_column(length, 0);
  }
  if (use_sobol) sobol_.emplace(dimensions);
}

Index Sampler::block_size(bool costly_calls) const {
  constexpr Index kCachedValues = 8192;
  const Index length = model_->length();
  const Index per_lane = model_->scale() == Scale::unknown_covariance ? wishart_column(length, 0) / 4 : length;
  if (costly_calls) return std::clamp<Index>(padded(8 * kCachedValues / std::max<Index>(per_lane, 1)), 8, 4096);
  if (per_lane > 100'000) return kLaneMultiple;
  const bool dense =
      !model_->covariance().is_diagonal() && per_lane == length;  // a product needs lanes more than cache
  const Index least = dense ? (length > 160 ? 216 : 72) : 24;
  // An odd multiple of 24 is whole trios, and spreads a lane's coordinates over the cache's sets.
  return (std::clamp<Index>(kCachedValues / std::max<Index>(per_lane, 1), least, 264) - 24) / 48 * 48 + 24;
}

Block Sampler::normals(const DrawRange& range, Purpose purpose, Index first_dimension, Index count,
                       Scratch& scratch) const {
  Block out = scratch.block(padded(range.count), count);
  const Index from_sobol = sobol_ ? std::clamp<Index>(sobol_->dimensions() - first_dimension, 0, count) : 0;
  if (from_sobol > 0) {
    sobol_->uniforms(range, first_dimension, columns(out, 0, from_sobol));
    uniforms_to_normals(out.data(), out.rows() * from_sobol, scratch);
  }
  if (from_sobol < count) pcg_normals(range, purpose, columns(out, from_sobol, count - from_sobol), scratch);
  return out;
}

Block Sampler::bartlett_factor(const DrawRange& range, Index first_dimension, Scratch& scratch) const {
  const Index p = model_->length();
  Block factor = normals(range, Purpose::wishart, first_dimension, wishart_column(p, 0), scratch);
  for (Index i = 0; i < p; ++i) {
    double* diagonal = column(factor, wishart_column(i, i));
    chi_squares_[i].from_normals(diagonal, factor.rows(), diagonal, scratch);
    factor.col(wishart_column(i, i)) = factor.col(wishart_column(i, i)).sqrt();
  }
  factor /= std::sqrt(model_->df());
  return factor;
}

Draws Sampler::draw(const DrawRange& range, Scratch& scratch) const {
  const Index length = model_->length();
  const Index scales = model_->scale() == Scale::unknown_variance ? 1 : 0;
  const Index spreads = prior_root_ ? length : 0;
  Block s = normals(range, Purpose::scale, 0, scales, scratch);
  if (scales > 0) {
    chi_squares_.front().from_normals(s.data(), s.rows(), s.data(), scratch);
    s *= model_->variance() / (model_->df() + 2);
  }
  const Block white = normals(range, Purpose::noise, scales, length, scratch);
  const Block prior = normals(range, Purpose::theta, scales + length, spreads, scratch);
  return {range,
          white,
          {nullptr, 0, 0},
          prior_root_ ? prior_root_->apply(prior, scratch) : prior,
          scales > 0 ? s.data() : nullptr,
          model_->scale() == Scale::unknown_covariance ? bartlett_factor(range, length + spreads, scratch)
                                                       : Block(nullptr, 0, 0)};
}

}  // namespace riskcurve
