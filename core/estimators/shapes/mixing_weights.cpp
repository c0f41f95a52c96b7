#include "core/estimators/shapes/mixing_weights.hpp"

#include <Eigen/Cholesky>
#include <algorithm>

#include "core/numerics/errors.hpp"

namespace riskcurve {
namespace {

// The systems are small and many, so that allocating them would take longer than solving them.
using MatrixSpace = Eigen::Map<Matrix>;
using VectorSpace = Eigen::Map<Vector>;

MatrixSpace matrix_in(Scratch& scratch, Index rows, Index cols) { return {scratch.lanes(rows * cols), rows, cols}; }
VectorSpace vector_in(Scratch& scratch, Index size) { return {scratch.lanes(size), size}; }

/// Moves a feasible g to the minimum of ½ gᵗHg − bᵗg over g ≥ 0, by Lawson and Hanson's active set.
void non_negative_minimum(const MatrixSpace& h, const VectorSpace& b, VectorSpace g, Scratch scratch) {
  thread_local std::vector<Index> free;
  free.clear();
  for (Index j = 0; j < g.size(); ++j) {
    if (g[j] > 0) free.push_back(j);
  }
  VectorSpace descent = vector_in(scratch, g.size());
  for (Index step = 0; step < 10 * g.size() + 10; ++step) {
    Scratch local = scratch;
    const Eigen::Map<const Eigen::Array<Index, Eigen::Dynamic, 1>> chosen(free.data(), std::ssize(free));
    MatrixSpace factor = matrix_in(local, chosen.size(), chosen.size());
    VectorSpace move = vector_in(local, chosen.size());
    factor = h(chosen, chosen);
    if (Eigen::LLT<Eigen::Ref<Matrix>>(factor).info() != Eigen::Success) break;
    descent = b - h.lazyProduct(g);
    move = descent(chosen);
    factor.triangularView<Eigen::Lower>().solveInPlace(move);
    factor.transpose().triangularView<Eigen::Upper>().solveInPlace(move);
    double length = 1;
    Index blocking = -1;
    for (Index a = 0; a < move.size(); ++a) {
      if (g[free[a]] + length * move[a] >= 0) continue;
      length = -g[free[a]] / move[a];
      blocking = a;
    }
    g(chosen) = (g(chosen) + length * move).cwiseMax(0);
    if (blocking >= 0) {
      g[free[blocking]] = 0;
      free.erase(free.begin() + blocking);
      continue;
    }
    descent = b - h.lazyProduct(g);
    descent(chosen).setZero();
    Index entering = 0;
    if (descent.maxCoeff(&entering) <= 1e-12) break;
    free.push_back(entering);
  }
}

class MixtureSolver {
 public:
  MixtureSolver(const Block& likelihood, Scratch& scratch)
      : likelihood_(likelihood),
        count_(likelihood.cols()),
        inverse_(count_),
        slopes_(vector_in(scratch, likelihood.rows())),
        weights_(vector_in(scratch, likelihood.rows())) {
    cover(scratch);
  }

  MixingWeights solve(Scratch scratch) {
    for (int iteration = 0; iteration < 1000; ++iteration) {
      inverse_.setZero();
      for (Index a = 0; a < size(); ++a) inverse_ += weights_[a] * column_of(a);
      inverse_ = inverse_.cwiseInverse();
      lane_dot(likelihood_, inverse_, slopes_.data());
      slopes_ *= 1 / static_cast<double>(count_);
      if (slopes_.maxCoeff() <= 1 + 1e-10 &&
          std::ranges::all_of(support_, [this](Index j) { return slopes_[j] >= 1 - 1e-10; }))
        return {support_, weights_.head(size())};
      add_peaks();
      take_newton_step(scratch);
      drop_empty_atoms();
    }
    throw RunError("the nonparametric maximum likelihood estimate did not converge");
  }

 private:
  Index size() const { return std::ssize(support_); }
  VectorSpace column_of(Index a) { return {columns_.data() + a * count_, count_}; }

  void add_atom(Index j) {
    weights_[size()] = 0;
    support_.push_back(j);
    columns_.resize(columns_.size() + count_);
    column_of(size() - 1) = likelihood_.row(j);
  }

  void drop_empty_atoms() {
    Index kept = 0;
    for (Index a = 0; a < size(); ++a) {
      if (!(weights_[a] > 0)) continue;
      support_[kept] = support_[a];
      weights_[kept] = weights_[a];
      column_of(kept++) = column_of(a);
    }
    support_.resize(kept);

    columns_.resize(kept * count_);
  }

  /// Starts from a few atoms that leave no observation unexplained.
  void cover(Scratch scratch) {
    VectorSpace best = vector_in(scratch, count_), total = vector_in(scratch, count_);
    best.setZero();
    total.setZero();
    for (Index i = 0; i < count_; ++i) {
      if (best[i] > 0.3) continue;
      Index nearest = 0;
      likelihood_.col(i).maxCoeff(&nearest);
      add_atom(nearest);
      best = best.cwiseMax(column_of(size() - 1));
      total += column_of(size() - 1);
    }
    for (Index a = 0; a < size(); ++a) weights_[a] = column_of(a).cwiseQuotient(total).mean();
  }

  void add_peaks() {
    for (Index j = 0, last = slopes_.size() - 1; j <= last; ++j) {
      const bool peak = slopes_[j] > 1 && slopes_[j] >= slopes_[std::max<Index>(j - 1, 0)] &&
                        slopes_[j] >= slopes_[std::min(j + 1, last)];
      if (peak && std::ranges::find(support_, j) == support_.end()) add_atom(j);
    }
  }

  /// On the quadratic model of Σg − mean log (Lg), whose minimum has Σg = 1.
  void take_newton_step(Scratch scratch) {
    MatrixSpace ratios = matrix_in(scratch, count_, size()), hessian = matrix_in(scratch, size(), size());
    VectorSpace weights(weights_.data(), size()), gradient = vector_in(scratch, size()), b = vector_in(scratch, size()),
                                                  move = vector_in(scratch, size()),
                                                  change = vector_in(scratch, count_);
    for (Index a = 0; a < size(); ++a) {
      ratios.col(a) = column_of(a).cwiseProduct(inverse_);
      for (Index c = 0; c <= a; ++c)
        hessian(a, c) = hessian(c, a) = ratios.col(a).dot(ratios.col(c)) / static_cast<double>(count_);
      hessian(a, a) *= 1 + 1e-12;  // neighbouring atoms are nearly collinear
      gradient[a] = slopes_[support_[a]] - 1;
    }
    b = hessian.lazyProduct(weights) + gradient;
    move = weights;
    non_negative_minimum(hessian, b, move, scratch);
    move -= weights;
    change = ratios.lazyProduct(move);
    // No density may fall below a tenth in one step, since the model is blind to that.
    double length = std::min(1.0, 0.9 / std::max(-change.minCoeff(), 0.9));
    while (length * change.cwiseAbs().maxCoeff() > 0.3 &&
           (length * change).array().log1p().mean() - length * move.sum() < 0.1 * length * gradient.dot(move))
      length /= 2;
    weights += length * move;
  }

  const Block& likelihood_;
  Index count_;
  Vector inverse_;       // of each observation's density
  VectorSpace slopes_;   // each atom's mean of L_ij/(Lg)_i
  VectorSpace weights_;  // of the support, and then room for more
  std::vector<Index> support_;
  std::vector<double> columns_;  // the likelihoods of each of the support
};

}  // namespace

MixingWeights maximise_mixture_likelihood(const Block& likelihood, Scratch scratch) {
  MixtureSolver solver(likelihood, scratch);
  return solver.solve(scratch);
}

}  // namespace riskcurve
