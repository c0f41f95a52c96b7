#include "core/numerics/dense.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

namespace riskcurve {

Matrix side_by_side(const MatrixView& a, const MatrixView& b) {
  Matrix both(a.rows(), a.cols() + b.cols());
  both.leftCols(a.cols()) = a;
  both.rightCols(b.cols()) = b;
  return both;
}

Matrix product(const MatrixView& a, const MatrixView& b) { return a * b; }

Matrix inner_product(const MatrixView& a, const MatrixView& b) { return a.transpose() * b; }

void add_mapped(const Block& block, const Matrix& map, double sign, Block out) {
  out.matrix().noalias() += sign * block.matrix() * map.transpose();
}

void map_by_lower(const Block& block, const Matrix& lower, Block out) {
  // Panels of the plain product skip most of the zeros, and beat Eigen's triangular product at these sizes.
  const Index size = lower.rows();
  const Index panel = std::max<Index>(16, padded(size / 8));
  for (Index first = 0; first < size; first += panel) {
    const Index count = std::min(panel, size - first);
    out.matrix().middleCols(first, count).noalias() =
        block.matrix().leftCols(first + count) * lower.block(first, 0, count, first + count).transpose();
  }
}

std::optional<Matrix> cholesky(const Matrix& a) {
  const Eigen::LLT<Matrix> factor(a);
  if (factor.info() != Eigen::Success) return std::nullopt;
  return Matrix(factor.matrixL());
}

Matrix solve_lower(const Matrix& lower, Matrix b) {
  lower.triangularView<Eigen::Lower>().solveInPlace(b);
  return b;
}

Spectrum symmetric_eigen(const Matrix& a, bool with_vectors) {
  if (a.size() == 0) return {};
  const Eigen::SelfAdjointEigenSolver<Matrix> solver(
      a, with_vectors ? Eigen::ComputeEigenvectors : Eigen::EigenvaluesOnly);
  return {solver.eigenvalues(), with_vectors ? solver.eigenvectors() : Matrix()};
}

ThinQr thin_qr(const Matrix& a) {
  // Gram–Schmidt, twice: orthogonal to rounding, and with a positive diagonal in r on every CPU.
  ThinQr result{a, Matrix::Zero(a.cols(), a.cols())};
  auto& [q, r] = result;
  for (Index j = 0; j < a.cols(); ++j) {
    for (Index step = 0; step < 2 * j; ++step) {
      const double overlap = q.col(step % j).dot(q.col(j));
      r(step % j, j) += overlap;
      q.col(j) -= overlap * q.col(step % j);
    }
    r(j, j) = q.col(j).norm();
    if (r(j, j) > 0) q.col(j) /= r(j, j);
  }
  return result;
}

Vector least_squares(const Matrix& a, const Vector& y) {
  const auto [q, r] = thin_qr(a);
  return inner_product(solve_lower(r.transpose(), Matrix::Identity(r.rows(), r.rows())), inner_product(q, y));
}

bool has_full_column_rank(const Matrix& a) {
  const Matrix r = thin_qr(a).r;
  for (Index j = 0; j < a.cols(); ++j) {
    if (!(r(j, j) > 1e-10 * a.col(j).norm())) return false;
  }
  return true;
}

}  // namespace riskcurve
