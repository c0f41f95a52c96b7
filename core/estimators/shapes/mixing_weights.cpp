#include "core/estimators/shapes/mixing_weights.hpp"

#include <algorithm>

#include "core/numerics/dense.hpp"
#include "core/numerics/errors.hpp"

namespace riskcurve {
namespace {

/// Minimises ½ gᵗHg − bᵗg over g ≥ 0, from a feasible start, by Lawson and Hanson's active set.
Vector non_negative_minimum(const Matrix& h, const Vector& b, Vector g) {
  std::vector<Index> free;
  for (Index j = 0; j < g.size(); ++j) {
    if (g[j] > 0) free.push_back(j);
  }
  for (Index step = 0; step < 10 * g.size() + 10; ++step) {
    const auto lower = cholesky(h(free, free));
    if (!lower) break;
    const Vector descent = b - h.lazyProduct(g);
    Vector move = descent(free);
    lower->triangularView<Eigen::Lower>().solveInPlace(move);
    lower->transpose().triangularView<Eigen::Upper>().solveInPlace(move);
    double length = 1;
    Index blocking = -1;
    for (Index a = 0; a < move.size(); ++a) {
      if (g[free[a]] + length * move[a] >= 0) continue;
      length = -g[free[a]] / move[a];
      blocking = a;
    }
    g(free) = (g(free) + length * move).cwiseMax(0);
    if (blocking >= 0) {
      g[free[blocking]] = 0;
      free.erase(free.begin() + blocking);
      continue;
    }
    Vector gain = b - h.lazyProduct(g);
    gain(free).setZero();
    Index entering = 0;
    if (gain.maxCoeff(&entering) <= 1e-12) break;
    free.push_back(entering);
  }
  return g;
}

/// Equal weights on a few atoms that leave no observation unexplained.
MixingWeights covering_start(const Matrix& likelihood) {
  MixingWeights start;
  Vector covered = Vector::Zero(likelihood.rows());
  for (Index i = 0; i < likelihood.rows(); ++i) {
    if (covered[i] > 0.3) continue;
    likelihood.row(i).maxCoeff(&start.support.emplace_back());
    covered = covered.cwiseMax(likelihood.col(start.support.back()));
  }
  const Matrix columns = likelihood(Eigen::all, start.support);
  start.weights = (columns.array().colwise() / columns.array().rowwise().sum()).colwise().mean();
  return start;
}

}  // namespace

MixingWeights maximise_mixture_likelihood(const Matrix& likelihood) {
  const auto count = static_cast<double>(likelihood.rows());
  MixingWeights mix = covering_start(likelihood);
  auto& [support, weights] = mix;
  for (int iteration = 0; iteration < 1000; ++iteration) {
    const Vector density = Matrix(likelihood(Eigen::all, support)).lazyProduct(weights);
    const Vector inverse = density.cwiseInverse();
    const Vector slopes = inner_product(likelihood, inverse) / count;
    if (slopes.maxCoeff() <= 1 + 1e-10 && slopes(support).minCoeff() >= 1 - 1e-10) return mix;
    const Index known = weights.size(), last = slopes.size() - 1;
    for (Index j = 0; j <= last; ++j) {
      const bool peak =
          slopes[j] > 1 && slopes[j] >= slopes[std::max<Index>(j - 1, 0)] && slopes[j] >= slopes[std::min(j + 1, last)];
      if (peak && std::ranges::find(support, j) == support.end()) support.push_back(j);
    }
    weights.conservativeResize(static_cast<Index>(support.size()));
    weights.tail(weights.size() - known).setZero();

    // The quadratic model of Σg − mean log (Lg), whose minimum has Σg = 1.
    const Matrix ratios = inverse.asDiagonal() * likelihood(Eigen::all, support);
    Matrix hessian = inner_product(ratios, ratios) / count;
    hessian.diagonal() *= 1 + 1e-12;  // neighbouring atoms are nearly collinear
    const Vector gradient = slopes(support).array() - 1;
    const Vector move = non_negative_minimum(hessian, hessian.lazyProduct(weights) + gradient, weights) - weights;
    const Eigen::ArrayXd change = ratios.lazyProduct(move);
    // No density may fall below a tenth in one step, since the model is blind to that.
    double length = std::min(1.0, 0.9 / std::max(-change.minCoeff(), 0.9));
    while (length * change.abs().maxCoeff() > 0.3 &&
           (length * change).log1p().mean() - length * move.sum() < 0.1 * length * gradient.dot(move))
      length /= 2;
    weights += length * move;

    std::vector<Index> kept;
    for (Index a = 0; a < weights.size(); ++a) {
      if (weights[a] > 0) kept.push_back(a);
    }
    weights = Vector(weights(kept));
    for (Index& a : kept) a = support[a];
    support = kept;
  }
  throw RunError("the nonparametric maximum likelihood estimate did not converge");
}

}  // namespace riskcurve
