#include "core/estimators/shapes/mixture_posterior.hpp"

#include "core/numerics/dense.hpp"

namespace riskcurve {

Matrix by_level(const std::vector<MixtureLevel>& levels, const std::function<Matrix(const MixtureLevel&)>& part) {
  const auto count = static_cast<Index>(levels.size());
  Matrix all;
  for (Index j = 0; j < count; ++j) {
    const Matrix one = part(levels[j]);
    if (j == 0) all.resize(one.rows(), one.cols() * count);
    for (Index a = 0; a < one.cols(); ++a) all.col(a * count + j) = one.col(a);
  }
  return all;
}

MixturePosterior::MixturePosterior(const MixtureFrame& frame, const std::vector<MixtureLevel>& levels,
                                   const Matrix& of_squares, const Matrix& of_residuals)
    : frame_(frame),
      levels_(static_cast<Index>(levels.size())),
      rank_(frame.rank()),
      m_(frame.proper_rank()),
      square_outputs_(levels_ + of_squares.cols()),
      linear_outputs_(levels_ * rank_ + of_residuals.cols()),

      log_weights_(levels_),
      to_proper_(frame.forward.transposed().times(frame.basis.rightCols(m_)).transpose()),
      of_squares_(side_by_side(by_level(levels, [](const MixtureLevel& level) { return level.precision; }), of_squares)
                      .transpose()),
      of_residuals_(
          side_by_side(by_level(levels, [](const MixtureLevel& level) { return level.v; }), of_residuals).transpose()),
      lifts_(m_ * m_, levels_) {
  for (const MixtureLevel& level : levels)
    first_sub_node_.push_back(first_sub_node_.back() + static_cast<Index>(level.sub_nodes.size()));
  pulls_.resize(m_ * m_, first_sub_node_.back());
  sub_log_weights_.resize(pulls_.cols());
  for (Index j = 0; j < levels_; ++j) {
    log_weights_[j] = levels[j].log_weight;
    lifts_.col(j) = levels[j].lift.reshaped();
    for (Index s = first_sub_node_[j]; const auto& node : levels[j].sub_nodes) {
      sub_log_weights_[s] = node.log_weight;
      pulls_.col(s++) = node.pull.reshaped();
    }
  }
}

MixturePosterior::Lanes MixturePosterior::prepare(const Observed& observed, Scratch& scratch) const {
  const Block& x = observed.x;
  Block proper = scratch.block(x.rows(), m_);
  if (m_ > 0) to_proper_.apply(centred_lanes(x, frame_.prior->centre, scratch), proper);
  return {frame_.residual.apply(observed, scratch),
          proper,
          trios(scratch, x.cols()),
          trios(scratch, x.cols()),
          trios(scratch, padded(square_outputs_)),
          trios(scratch, padded(linear_outputs_)),
          trios(scratch, levels_ * (1 + rank_)),
          trios(scratch, levels_ * wishart_column(rank_, 0)),
          trios(scratch, levels_ * m_),
          trios(scratch, pulls_.cols()),
          trios(scratch, rank_)};
}

/// Turns each level's log weight into those of its sub-nodes, and returns the largest.
Trio MixturePosterior::sub_node_logs(Lanes& lanes, Index lane) const {
  Trio top = Trio::of(-kInfinity);
  for (Index j = 0; j < levels_; ++j) {
    Trio* b = lanes.distances + j * m_;
    for (Index a = 0; a < m_; ++a) {
      b[a] = lanes.linear_sums[(rank_ - m_ + a) * levels_ + j];
      for (Index c = a; c < m_; ++c) b[a] += lifts_(c * m_ + a, j) * Trio::from(lanes.proper_block, lane, c);
    }
    for (Index s = first_sub_node_[j]; s < first_sub_node_[j + 1]; ++s) {
      Trio form{};
      for (Index a = 0; a < m_; ++a) {
        for (Index c = 0; c < m_; ++c) form += pulls_(a * m_ + c, s) * b[a] * b[c];
      }
      lanes.sub_weights[s] = lanes.weights[j] + sub_log_weights_[s] - 0.5 * form;
      top = at_least(top, lanes.sub_weights[s]);
    }
  }
  return top;
}

void MixturePosterior::sum_sub_nodes(Lanes& lanes, bool with_moments) const {
  const Index n = levels_, flats = rank_ - m_;

  std::fill_n(lanes.weights, n * (1 + rank_), Trio{});
  std::fill_n(lanes.moments, n * wishart_column(rank_, 0), Trio{});
  Trio* gamma = lanes.pulled;
  for (Index j = 0; j < n; ++j) {
    for (Index s = first_sub_node_[j]; s < first_sub_node_[j + 1]; ++s) {
      Trio weight = exponential(lanes.sub_weights[s] - lanes.log_scale);
      lanes.weights[j] += weight;
      for (Index a = 0; a < rank_; ++a) {
        gamma[a] = lanes.linear_sums[a * n + j];
        for (Index c = 0; a >= flats && c < m_; ++c)
          gamma[a] -= pulls_((a - flats) * m_ + c, s) * lanes.distances[j * m_ + c];
        lanes.weights[(1 + a) * n + j] += weight * gamma[a];
        for (Index b = 0; with_moments && b <= a; ++b) {
          const double variance = (a == b ? 1 : 0) - (b >= flats ? pulls_((a - flats) * m_ + b - flats, s) : 0);
          lanes.moments[wishart_column(a, b) * n + j] += weight * (gamma[a] * gamma[b] + variance);
        }
      }
    }
  }
}

void MixturePosterior::update(Lanes& lanes, Index lane, bool with_moments) const {
  const Index n = levels_, rank = rank_;
  Trio *const weights = lanes.weights, *const fit = lanes.linear_sums;
  for (Index i = 0; i < lanes.residual_block.cols(); ++i) {
    Trio r = Trio::from(lanes.residual_block, lane, i);
    lanes.residual[i] = r;
    lanes.squares[i] = r * r;
  }
  of_squares_.apply(lanes.squares, lanes.square_sums);
  of_residuals_.apply(lanes.residual, fit);
  Trio top = Trio::of(-kInfinity);
  for (Index j = 0; j < n; ++j) {
    Trio form = lanes.square_sums[j];
    for (Index a = 0; a < rank; ++a) form -= fit[a * n + j] * fit[a * n + j];
    weights[j] = log_weights_[j] - 0.5 * form;
    top = at_least(top, weights[j]);
  }
  lanes.log_scale = m_ > 0 ? sub_node_logs(lanes, lane) : top;
  if (m_ > 0) sum_sub_nodes(lanes, with_moments);
  Trio total{};
  for (Index j = 0; j < n; ++j) {
    Trio weight = m_ > 0 ? weights[j] : exponential(weights[j] - top);
    weights[j] = weight;
    total += weight;
  }
  lanes.total = total;
  for (Index a = 0; a < rank && m_ == 0; ++a) {  // one node a level, with M = 0
    Trio *mean = weights + (1 + a) * n, *moments = lanes.moments + wishart_column(a, 0) * n;
    for (Index j = 0; j < n; ++j) {
      Trio weight = weights[j], own = fit[a * n + j], weighted = weight * own;
      mean[j] = weighted;
      if (!with_moments) continue;
      moments[a * n + j] = weighted * own + weight;
      for (Index b = 0; b < a; ++b) moments[b * n + j] = weighted * fit[b * n + j];
    }
  }
}

}  // namespace riskcurve
