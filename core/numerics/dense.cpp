#include "core/numerics/dense.hpp"

#include <Eigen/Cholesky>

#include "core/numerics/panels.hpp"

namespace riskcurve {
namespace {

/// The rows outside which a matrix is zero.
template <class Part>
std::pair<Index, Index> nonzero_rows(const Part& part) {
  Index first = 0, end = part.rows();
  while (first < end && part.row(first).isZero(0)) ++first;
  while (first < end && part.row(end - 1).isZero(0)) --end;
  return {first, end};
}

/// It skips the zeros of triangular and banded factors.
template <class Left>
Matrix product_by_panels(const Left& a, const MatrixView& b) {
  if (std::min({a.rows(), a.cols(), b.cols()}) <= kPanel / 2) {
    if (std::min(a.rows(), a.cols()) <= 4 * kPanel) return a * b;
    Matrix result(a.rows(), b.cols());
    for_each_panel(
        0, a.rows(),
        [&](Index row, Index rows) { result.middleRows(row, rows).noalias() = a.middleRows(row, rows) * b; },
        4 * kPanel);
    return result;
  }
  std::vector<std::pair<Index, Index>> reach((a.rows() + kPanel - 1) / kPanel);
  for_each_panel(0, a.rows(), [&](Index row, Index rows) {
    reach[row / kPanel] = nonzero_rows(a.middleRows(row, rows).transpose());
  });
  Matrix result(a.rows(), b.cols());
  for_each_panel(0, b.cols(), [&](Index col, Index cols) {
    const auto [top, bottom] = nonzero_rows(b.middleCols(col, cols));
    for (Index row = 0; row < a.rows(); row += kPanel) {
      const Index rows = std::min(kPanel, a.rows() - row), first = std::max(top, reach[row / kPanel].first);
      const Index depth = std::max<Index>(0, std::min(bottom, reach[row / kPanel].second) - first);
      result.block(row, col, rows, cols).noalias() =
          a.block(row, first, rows, depth) * b.block(first, col, depth, cols);
    }
  });
  return result;
}

}  // namespace

Matrix side_by_side(const MatrixView& a, const MatrixView& b) {
  Matrix both(a.rows(), a.cols() + b.cols());
  both.leftCols(a.cols()) = a;
  both.rightCols(b.cols()) = b;
  return both;
}

Matrix transpose_of(const Matrix& a) {
  constexpr Index kStrip = 32;  // columns at a time, so that each cache line is read once
  Matrix result(a.cols(), a.rows());
  for_each_panel(0, a.rows(), [&](Index first, Index count) {
    for (Index col = 0; col < a.cols(); col += kStrip) {
      const Index cols = std::min(kStrip, a.cols() - col);
      result.block(col, first, cols, count) = a.block(first, col, count, cols).transpose();
    }
  });
  return result;
}

Matrix product(const MatrixView& a, const MatrixView& b) { return product_by_panels(a, b); }

Matrix inner_product(const MatrixView& a, const MatrixView& b) { return product_by_panels(a.transpose(), b); }

void subtract_product(Eigen::Ref<Matrix> from, const MatrixView& a, const MatrixView& b) { from.noalias() -= a * b; }

std::optional<Matrix> cholesky(const Matrix& square) {
  const Index size = square.rows();
  Matrix a(size, size);
  for_each_panel(0, size, [&](Index col, Index cols) {
    a.block(0, col, col, cols).setZero();
    a.block(col, col, size - col, cols) = square.block(col, col, size - col, cols);
  });
  for (Index first = 0; first < size; first += kPanel) {
    const Index width = std::min(kPanel, size - first), next = first + width;
    Eigen::Ref<Matrix> corner = a.block(first, first, width, width);
    if (Eigen::LLT<Eigen::Ref<Matrix>>(corner).info() != Eigen::Success) return std::nullopt;
    corner.triangularView<Eigen::StrictlyUpper>().setZero();
    const Index end = next + nonzero_rows(a.block(next, first, size - next, width)).second;
    if (end == next) continue;
    for_each_panel(next, end, [&](Index row, Index rows) {
      corner.transpose().triangularView<Eigen::Upper>().solveInPlace<Eigen::OnTheRight>(
          a.block(row, first, rows, width));
    });
    for_each_panel(next, end, [&](Index col, Index cols) {
      a.block(col, col, end - col, cols).noalias() -=
          a.block(col, first, end - col, width) * a.block(col, first, cols, width).transpose();
    });
  }
  return a;
}

Matrix solve_lower(const Matrix& lower, Matrix b) {
  if (b.cols() == 1)
    return Vector(lower.triangularView<Eigen::Lower>().solve(b.col(0)));  // spares repacking the matrix
  for_each_panel(0, b.cols(), [&](Index col, Index cols) {
    const Index rows = b.rows() - nonzero_rows(b.middleCols(col, cols)).first;
    lower.bottomRightCorner(rows, rows)
        .triangularView<Eigen::Lower>()
        .solveInPlace(b.block(b.rows() - rows, col, rows, cols));
  });
  return b;
}

Matrix solve_upper(const Matrix& lower, Matrix b) {
  if (b.cols() == 1) return Vector(lower.transpose().triangularView<Eigen::Upper>().solve(b.col(0)));
  for_each_panel(0, b.cols(), [&](Index col, Index cols) {
    const Index rows = nonzero_rows(b.middleCols(col, cols)).second;
    lower.topLeftCorner(rows, rows)
        .transpose()
        .triangularView<Eigen::Upper>()
        .solveInPlace(b.block(0, col, rows, cols));
  });
  return b;
}

ThinQr thin_qr(const Matrix& a) {
  // Gram–Schmidt, twice: orthogonal to rounding, and with a positive diagonal in r on every CPU.
  constexpr Index kGroup = 128;
  ThinQr result{a, Matrix::Zero(a.cols(), a.cols())};
  auto& [q, r] = result;
  for (Index j = 0; j < a.cols(); ++j) {
    const Index start = j / kGroup * kGroup, width = std::min(kGroup, a.cols() - start);
    for (int pass = 0; pass < 2 && j == start && j > 0; ++pass) {  // a whole group at once, against those before it
      const Matrix overlaps = inner_product(q.leftCols(start), q.middleCols(start, width));
      r.block(0, start, start, width) += overlaps;
      q.middleCols(start, width) -= product(q.leftCols(start), overlaps);
    }
    for (Index step = 0; step < 2 * (j - start); ++step) {
      const Index i = start + step % (j - start);
      const double overlap = q.col(i).dot(q.col(j));
      r(i, j) += overlap;
      q.col(j) -= overlap * q.col(i);
    }
    r(j, j) = q.col(j).norm();
    if (r(j, j) > 0) q.col(j) /= r(j, j);
  }
  return result;
}

Vector least_squares(const Matrix& a, const Vector& y) {
  const auto [q, r] = thin_qr(a);
  return solve_upper(r.transpose(), inner_product(q, y));
}

bool has_full_column_rank(const Matrix& a) {
  const Matrix r = thin_qr(a).r;
  for (Index j = 0; j < a.cols(); ++j) {
    if (!(r(j, j) > 1e-10 * a.col(j).norm())) return false;
  }
  return true;
}

}  // namespace riskcurve
