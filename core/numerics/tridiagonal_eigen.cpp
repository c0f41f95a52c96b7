// Cuppen's divide and conquer. Cutting one link leaves two halves and a term of rank one, so in the halves'
// eigenvectors the matrix is diag(d) + ρzzᵗ, whose eigenvalues are the roots of 1/ρ + Σ z_j²/(d_j − λ).
#include <Eigen/Eigenvalues>
#include <boost/math/tools/toms748_solve.hpp>

#include "core/numerics/dense.hpp"
#include "core/numerics/errors.hpp"
#include "core/numerics/order.hpp"
#include "core/numerics/panels.hpp"
#include "core/numerics/spectrum.hpp"

namespace riskcurve {
namespace {

using Array = Eigen::ArrayXd;
using Indices = std::vector<Index>;

Matrix chosen_columns(const Matrix& a, const Indices& chosen) {
  Matrix result(a.rows(), std::ssize(chosen));
  for_each_task(
      result.cols(), [&](Index j) { result.col(j) = a.col(chosen[j]); }, kPanel);
  return result;
}

/// A root as its offset from the nearer pole, so that each d_j − λ keeps its digits.
struct SecularRoot {
  double pole, offset;

  /// The one above d_i. The d ascend strictly, and the weights ρz² are positive.
  SecularRoot(const Array& d, const Array& weights, Index i) {
    const bool last = i + 1 == d.size();
    double far = last ? 2 * weights.sum() : (d[i + 1] - d[i]) / 2;
    Index origin = i;
    const auto scaled = [&](double t) {  // the equation times t, which has no pole at t = 0
      const auto terms = weights / (d - d[origin] - t);
      return t * (1 + terms.head(origin).sum() + terms.tail(d.size() - origin - 1).sum()) - weights[origin];
    };
    if (!last && scaled(far) < 0) {
      ++origin;
      far = -far;
    }
    pole = d[origin];
    offset = far;
    if (scaled(far) <= 0) return;  // midway, up to rounding
    std::uintmax_t steps = 500;
    const auto [low, high] = boost::math::tools::toms748_solve(scaled, std::min(far, 0.0), std::max(far, 0.0),
                                                               boost::math::tools::eps_tolerance<double>(), steps);
    offset = (low + high) / 2;
  }
};

/// Of diag(d) + ρzzᵗ. The vectors are those of the z for which the computed roots are exact, and so are orthogonal
/// (Gu and Eisenstat 1995). Their rows come in the order `rows`.
Spectrum rank_one_eigen(const Array& d, const Array& z, double rho, const Indices& rows) {
  const Index size = d.size();
  const Array weights = rho * z.square();
  Spectrum result{Vector(size), Matrix(size, size)};
  Matrix& gaps = result.vectors;  // d_j − λ_i, until they become the vectors
  Matrix products = Matrix::Ones(size, size / kPanel + 1);
  for_each_task(
      size,
      [&](Index i) {
        const auto [pole, offset] = SecularRoot(d, weights, i);
        result.values[i] = pole + offset;
        gaps.col(i) = d - pole - offset;
        Array ratios = gaps.col(i).array() / (d - d[i]);
        ratios[i] = -gaps(i, i);
        products.col(i / kPanel).array() *= ratios;
      },
      kPanel);
  const Array exact_z = products.rowwise().prod().array().sqrt() * z.sign();
  for_each_task(
      size,
      [&](Index i) {
        const Vector vector = (exact_z / gaps.col(i).array()).matrix().normalized();
        for (Index row = 0; row < size; ++row) gaps(row, i) = vector[rows[row]];
      },
      kPanel);
  return result;
}

/// The places whose vectors the term of rank one still mixes, by ascending d. Of two nearly equal d, a rotation leaves
/// one with no part in z.
Indices deflate(Spectrum& halves, Vector& z, double rho) {
  auto& [d, vectors] = halves;
  const double tolerance = 8 * std::numeric_limits<double>::epsilon() * std::max(d.cwiseAbs().maxCoeff(), rho) + 1e-100;
  Indices mixed;
  for (const Index j : order_by(d.size(), [&halves](Index i) { return halves.values[i]; })) {
    if (rho * std::abs(z[j]) <= tolerance) continue;
    if (!mixed.empty()) {
      const Index i = mixed.back();
      const double length = std::hypot(z[i], z[j]), c = z[j] / length, s = z[i] / length, gap = d[j] - d[i];
      if (std::abs(gap * c * s) <= tolerance) {
        vectors.applyOnTheRight(i, j, Eigen::JacobiRotation<double>(c, s));
        d[i] += gap * s * s;
        d[j] -= gap * s * s;
        z[j] = length;
        mixed.pop_back();
      }
    }
    mixed.push_back(j);
  }
  return mixed;
}

Spectrum join_halves(const Spectrum& top, const Spectrum& bottom, double link) {
  const Index cut = top.values.size(), rest = bottom.values.size(), size = cut + rest;
  Spectrum all{Vector(size), evaluated(Matrix::Zero(size, size))};
  all.values << top.values, bottom.values;
  all.vectors.topLeftCorner(cut, cut) = top.vectors;
  all.vectors.bottomRightCorner(rest, rest) = bottom.vectors;
  Vector z = (all.vectors.row(cut - 1) + std::copysign(1.0, link) * all.vectors.row(cut)).normalized();
  const double rho = 2 * std::abs(link);
  if (const Indices mixed = deflate(all, z, rho); !mixed.empty()) {
    // Most vectors are zero in one half. Kept together, those zeros cost the product nothing.
    std::vector<int> sides;
    for (const Index j : mixed) {
      const auto vector = all.vectors.col(j);
      sides.push_back(static_cast<int>(vector.head(cut).isZero(0)) - static_cast<int>(vector.tail(rest).isZero(0)));
    }
    const Indices rows = order_by(std::ssize(mixed), [&](Index i) { return sides[i]; });
    Indices grouped;
    for (const Index row : rows) grouped.push_back(mixed[row]);
    const Spectrum inner = rank_one_eigen(all.values(mixed), z(mixed), rho, rows);
    const Matrix turned = product(chosen_columns(all.vectors, grouped), inner.vectors);
    for (Index i = 0; i < turned.cols(); ++i) all.vectors.col(mixed[i]) = turned.col(i);
    all.values(mixed) = inner.values;
  }
  const Indices order = order_by(size, [&](Index i) { return all.values[i]; });
  return {all.values(order), chosen_columns(all.vectors, order)};
}

}  // namespace

Spectrum tridiagonal_eigen(Vector diagonal, const Vector& links, bool with_vectors) {
  constexpr Index kLeafSize = 48;
  const Index size = diagonal.size(), cut = size / 2;
  if (size <= kLeafSize || !with_vectors) {
    Eigen::SelfAdjointEigenSolver<Matrix> solver;
    solver.computeFromTridiagonal(diagonal, links, with_vectors ? Eigen::ComputeEigenvectors : Eigen::EigenvaluesOnly);
    if (solver.info() != Eigen::Success) throw RunError("the eigenvalues of a matrix did not converge");
    return {solver.eigenvalues(), with_vectors ? solver.eigenvectors() : Matrix()};
  }
  const double link = links[cut - 1];
  diagonal.segment(cut - 1, 2).array() -= std::abs(link);
  std::array<Spectrum, 2> halves;
  for_each_task(2, [&](Index half) {
    const Index first = half * cut, count = half == 0 ? cut : size - cut;
    halves[half] = tridiagonal_eigen(diagonal.segment(first, count), links.segment(first, count - 1));
  });
  return join_halves(halves[0], halves[1], link);
}

}  // namespace riskcurve
