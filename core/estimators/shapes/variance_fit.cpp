#include "core/estimators/shapes/variance_fit.hpp"

#include "core/numerics/pack.hpp"

namespace riskcurve {

VarianceFit::VarianceFit(FitCriterion criterion, const Vector& d, const Matrix& basis, const Block& x, Scratch& scratch)
    : criterion_(criterion),
      d_(d),
      d_squared_(d.cwiseAbs2()),
      ones_(Vector::Ones(d.size())),
      basis_(basis),
      x_(x),
      v_(scratch.block(x.rows(), 1)),
      root_(scratch.block(x.rows(), x.cols())),
      fitted_(scratch.block(x.rows(), x.cols() * basis.cols())),
      lengths_(scratch.block(x.rows(), basis.cols())),
      score_(scratch.block(x.rows(), x.cols())) {}

void VarianceFit::move_to(const Block& v, Scratch scratch) {
  const Index p = x_.cols();
  v_ = v;
  for (Index i = 0; i < p; ++i) {
    fill(column(root_, i), x_.rows(),
         [v = v.data(), d = d_[i]](Index lane) { return 1 / square_root(load(v + lane) + d); });
  }
  for (Index a = 0; a < basis_.cols(); ++a) {
    Block direction = columns(fitted_, a * p, p);
    direction = root_.rowwise() * basis_.col(a).transpose().array();
    orthogonalise_lanes(columns(fitted_, 0, a * p), direction, column(lengths_, a), scratch);
    normalise_lanes(column(lengths_, a), direction, scratch);
  }
  multiply_by_k(x_, score_, scratch);
}

void VarianceFit::multiply_by_k(const Block& in, Block out, Scratch scratch) const {
  double* length = scratch.lanes(in.rows());
  out = in * root_;
  orthogonalise_lanes(fitted_, out, length, scratch);
  out *= root_;
}

void VarianceFit::weighted_trace(const Vector& weights, Block out) const {
  sum_columns(x_.rows(), x_.cols(), out.data(), [&](Index at, Index i) {
    Pack free = splat(1);
    for (Index a = at; a < fitted_.size(); a += x_.size()) free -= load(fitted_.data() + a) * load(fitted_.data() + a);
    return weights[i] * load(root_.data() + at) * load(root_.data() + at) * free;
  });
}

void VarianceFit::slope(Block out, Scratch scratch) const {
  const Index lanes = x_.rows(), p = x_.cols();
  Block other = scratch.block(lanes, 1);
  lane_dot(score_, criterion_ == FitCriterion::moments ? x_ : score_, other.data());
  if (criterion_ == FitCriterion::ml) lane_dot(root_, root_, out.data());
  if (criterion_ == FitCriterion::reml) weighted_trace(ones_, out);
  if (criterion_ == FitCriterion::moments) out.setConstant(static_cast<double>(p - basis_.cols()));
  if (criterion_ != FitCriterion::sure) {
    out -= other;
    return;
  }
  // tr(Σ²K²) − sᵗΣ²Ks, where K = W − Σ_a v_a v_aᵗ and so K² = WK − Σ_a v_a (Kv_a)ᵗ.
  Block v = scratch.block(lanes, p), mapped = scratch.block(lanes, p);
  v = root_.square().square();
  lane_dot(v, d_squared_, out.data());
  for (Index a = 0; a <= basis_.cols(); ++a) {
    if (a < basis_.cols()) v = columns(fitted_, a * p, p) * root_;
    if (a == basis_.cols()) v = score_;
    multiply_by_k(v, mapped, scratch);
    if (a < basis_.cols()) mapped += root_.square() * v;
    mapped *= v;
    lane_dot(mapped, d_squared_, other.data());
    out -= other;
  }
}

void VarianceFit::objective(Block out, Scratch scratch) const {
  Block other = scratch.block(x_.rows(), 1);
  if (criterion_ == FitCriterion::sure) {
    weighted_trace(d_squared_, other);
    sum_columns(x_.rows(), x_.cols(), out.data(),
                [&](Index at, Index i) { return d_squared_[i] * load(score_.data() + at) * load(score_.data() + at); });
    out -= 2 * other;
    return;
  }
  lane_dot(score_, x_, out.data());
  sum_columns(x_.rows(), x_.cols(), other.data(), [&](Index at, Index) { return logarithm(load(root_.data() + at)); });
  out -= 2 * other;
  for (Index a = 0; criterion_ == FitCriterion::reml && a < lengths_.cols(); ++a) out.col(0) += lengths_.col(a).log();
}

/// Regula falsi with the Illinois halving, in each lane whose bracket is not empty. Leaves the root in `high`.
void VarianceFit::refine(Block low, Block high, Block slope_low, Block slope_high, Scratch scratch) {
  Block trial = scratch.block(x_.rows(), 1), slope_trial = scratch.block(x_.rows(), 1);
  const double least = d_.minCoeff();
  const auto open = [&](Index i) {
    return std::abs(high(i) - low(i)) > 1e-13 * (high(i) + least) && slope_high(i) != 0;
  };
  for (int step = 0; step < 100; ++step) {
    bool any = false;
    for (Index i = 0; i < trial.size(); ++i) {
      any = any || open(i);
      trial(i) = open(i) ? high(i) - slope_high(i) * (high(i) - low(i)) / (slope_high(i) - slope_low(i)) : high(i);
    }
    if (!any) break;
    move_to(trial, scratch);
    slope(slope_trial, scratch);
    for (Index i = 0; i < trial.size(); ++i) {
      if (!open(i)) continue;
      if ((slope_trial(i) > 0) != (slope_high(i) > 0)) {
        low(i) = high(i);
        slope_low(i) = slope_high(i);
      } else {
        slope_low(i) *= std::max(0.5, 1 - slope_trial(i) / slope_high(i));
      }
      if (std::abs(trial(i) - high(i)) <= 1e-13 * (trial(i) + least)) low(i) = trial(i);
      high(i) = trial(i);
      slope_high(i) = slope_trial(i);
    }
  }
}

void VarianceFit::optimise(Scratch scratch) {
  constexpr double kGridRatio = 1.5;
  const Index lanes = x_.rows();
  const auto lane_array = [&] { return scratch.block(lanes, 1); };
  Block best = lane_array(), best_value = lane_array(), value = lane_array(), at = lane_array(), before = lane_array(),
        now = lane_array();
  Block low = lane_array(), high = lane_array(), slope_low = lane_array(), slope_high = lane_array();
  const auto clear_brackets = [&] { low = high = slope_low = slope_high = Eigen::ArrayXXd::Zero(lanes, 1); };
  // A lane without a bracket tries v = 0, which is always a candidate.
  const auto settle_brackets = [&] {
    refine(low, high, slope_low, slope_high, scratch);
    move_to(high, scratch);
    objective(value, scratch);
    if (criterion_ == FitCriterion::moments) value = -high;  // its one root, if it has one
    best = (value < best_value).select(high, best);
    best_value = best_value.min(value);
    clear_brackets();
  };

  lane_dot(x_, x_, value.data());
  const double spread = criterion_ == FitCriterion::sure ? 1 : static_cast<double>(x_.cols() - basis_.cols());
  const double end = 2 * value.maxCoeff() / spread + d_.maxCoeff();  // past this, every criterion only worsens
  best.setZero();
  move_to(best, scratch);
  objective(best_value, scratch);
  if (criterion_ == FitCriterion::moments) best_value.setZero();
  slope(before, scratch);
  clear_brackets();
  for (double left = 0; (left < end || (before < 0).any()) && left < 1e300;) {
    const double right = (left + d_.minCoeff()) * kGridRatio - d_.minCoeff();
    at.setConstant(right);
    move_to(at, scratch);
    slope(now, scratch);
    const auto turns = before < 0 && now >= 0;
    if ((turns && high > 0).any()) settle_brackets();
    low = turns.select(left, low);
    high = turns.select(right, high);
    slope_low = turns.select(before, slope_low);
    slope_high = turns.select(now, slope_high);
    before = now;
    left = right;
  }
  settle_brackets();
  move_to(best, scratch);
}

void VarianceFit::gradient(Block out, Scratch scratch) {
  const Index lanes = x_.rows();
  Block optimum = scratch.block(lanes, 1), step = scratch.block(lanes, 1), at = scratch.block(lanes, 1);
  Block above = scratch.block(lanes, 1), below = scratch.block(lanes, 1), work = scratch.block(lanes, x_.cols());
  optimum = v_;
  step = 1e-5 * (optimum + d_.minCoeff());
  for (Block* side : {&above, &below}) {
    at = optimum + (side == &above ? 1 : -1) * step;
    move_to(at, scratch);
    slope(*side, scratch);
  }
  move_to(optimum, scratch);
  // out = −∂slope/∂x
  if (criterion_ == FitCriterion::moments) {
    out = 2 * score_;
  } else if (criterion_ == FitCriterion::sure) {
    multiply_by_k(score_, out, scratch);
    work = score_.rowwise() * d_squared_.transpose().array();
    multiply_by_k(work, work, scratch);
    work += out.rowwise() * d_squared_.transpose().array();
    multiply_by_k(work, out, scratch);
  } else {
    multiply_by_k(score_, out, scratch);
    out *= 2;
  }
  step = (optimum > 0).select(2 * step / (above - below), 0);
  out.colwise() *= step.col(0);
}

}  // namespace riskcurve
