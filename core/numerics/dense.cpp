#include "core/numerics/dense.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

#include "core/numerics/pack.hpp"

namespace riskcurve {
namespace {

// Up to here a block is already laid out as a product wants it, and Eigen's repacking costs more than it saves.
constexpr Index kMostForTiles = 160;

/// `kOutputs` columns of `kPacks` packs, summed in registers.
template <int kPacks, int kOutputs>
void map_tile(const double* in, Index lanes, const double* weights, Index stride, Index inputs, double* out) {
  std::array<std::array<Pack, kPacks>, kOutputs> sums{};
  for (Index k = 0; k < inputs; ++k, in += lanes, weights += stride) {
#pragma GCC unroll 8
    for (int t = 0; t < kOutputs; ++t) {
#pragma GCC unroll 3
      for (int p = 0; p < kPacks; ++p) sums[t][p] += load(in + p * kPackSize) * weights[t];
    }
  }
#pragma GCC unroll 8
  for (int t = 0; t < kOutputs; ++t) {
#pragma GCC unroll 3
    for (int p = 0; p < kPacks; ++p) store(out + t * lanes + p * kPackSize, sums[t][p]);
  }
}

template <int kPacks>
void map_packs(const Block& block, const Matrix& map, bool lower, Index lane, Block out) {
  for (Index j = 0, step = 0; j < map.rows(); j += step) {
    step = (map.rows() - j) % 4 == 0 ? 4 : 1;  // the odd ones first, where a triangle is thin
    (step == 4 ? map_tile<kPacks, 4> : map_tile<kPacks, 1>)(block.data() + lane, block.rows(), map.data() + j,
                                                            map.rows(), lower ? j + step : map.cols(),
                                                            column(out, j) + lane);
  }
}

}  // namespace

Matrix side_by_side(const MatrixView& a, const MatrixView& b) {
  Matrix both(a.rows(), a.cols() + b.cols());
  both.leftCols(a.cols()) = a;
  both.rightCols(b.cols()) = b;
  return both;
}

Matrix product(const MatrixView& a, const MatrixView& b) { return a * b; }

Matrix inner_product(const MatrixView& a, const MatrixView& b) { return a.transpose() * b; }

void map_lanes(const Block& block, const Matrix& map, bool lower, Block out) {
  const Index outputs = map.rows(), lanes = block.rows();
  if (outputs > kMostForTiles) {
    // Panels of the plain product skip most of the zeros, and beat Eigen's triangular product.
    const Index panel = lower ? padded(outputs / 8) : outputs;
    for (Index first = 0; first < outputs; first += panel) {
      const Index count = std::min(panel, outputs - first), inputs = lower ? first + count : map.cols();
      out.matrix().middleCols(first, count).noalias() =
          block.matrix().leftCols(inputs) * map.block(first, 0, count, inputs).transpose();
    }
    return;
  }
  Index lane = 0;
  for (; lane + 3 * kPackSize <= lanes; lane += 3 * kPackSize) map_packs<3>(block, map, lower, lane, out);
  for (; lane < lanes; lane += kPackSize) map_packs<1>(block, map, lower, lane, out);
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
