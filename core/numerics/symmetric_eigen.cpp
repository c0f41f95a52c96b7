// Eigen's solver applies one reflection, and then one rotation, at a time. In the thousands that is ten times as slow
// as gathering the reflections into matrix products (Dongarra, Hammarling and Sorensen 1989), as here.
#include <Eigen/Eigenvalues>

#include "core/numerics/dense.hpp"
#include "core/numerics/order.hpp"
#include "core/numerics/panels.hpp"
#include "core/numerics/spectrum.hpp"

namespace riskcurve {
namespace {

using Square = Eigen::Ref<const Matrix>;

/// Adds the part of av that comes from four columns of a's lower triangle, and from their mirror image.
void add_four_columns(const Square& a, Index j, const double* __restrict v, double* __restrict sum) {
  const double *c0 = a.col(j).data(), *c1 = a.col(j + 1).data(), *c2 = a.col(j + 2).data(), *c3 = a.col(j + 3).data();
  const double v0 = v[j], v1 = v[j + 1], v2 = v[j + 2], v3 = v[j + 3];
  const Index rows = a.rows();
  double s0 = 0, s1 = 0, s2 = 0, s3 = 0;
#pragma omp simd reduction(+ : s0, s1, s2, s3) simdlen(8)
  for (Index i = j + 4; i < rows; ++i) {
    sum[i] += c0[i] * v0 + c1[i] * v1 + c2[i] * v2 + c3[i] * v3;
    s0 += c0[i] * v[i];
    s1 += c1[i] * v[i];
    s2 += c2[i] * v[i];
    s3 += c3[i] * v[i];
  }
  Eigen::Map<Eigen::Vector4d>(sum + j) += Eigen::Vector4d(s0, s1, s2, s3);
}

/// av, in one pass over a's lower triangle. Half of the reduction's work is here, and it waits on memory.
Vector symmetric_product(const Square& a, const Vector& v) {
  const Index size = a.rows(), parts = std::clamp<Index>(size / 512 * 2, 1, 16);
  Matrix sums = Matrix::Zero(size, parts);
  for_each_task(parts, [&](Index part) {
    for (Index j = 4 * part; j < size; j += 4 * parts) {
      const Index width = std::min<Index>(4, size - j);
      if (width == 4) add_four_columns(a, j, v.data(), sums.col(part).data());
      for (Index col = j; col < j + width; ++col) {
        for (Index row = j; row < j + width; ++row)
          sums(row, part) += a(std::max(row, col), std::min(row, col)) * v[col];
      }
    }
  });
  return sums.rowwise().sum();
}

/// a = QTQᵗ, where T is tridiagonal and Q is the product of the reflections I − τvvᵗ.
class TridiagonalForm {
 public:
  Vector diagonal, links;

  explicit TridiagonalForm(Matrix a) : diagonal(a.rows()), links(a.rows() - 1), a_(std::move(a)), taus_(links.size()) {
    for (Index first = 0; first < links.size(); first += kGroup) reduce(first, std::min(kGroup, links.size() - first));
    diagonal[links.size()] = a_(links.size(), links.size());
  }

  /// z ← Qz. A group of reflections is I − VU⁻¹Vᵗ, where U is the upper triangle of VᵗV with 1/τ on its diagonal.
  void apply_q(Matrix& z) const {
    constexpr Index kWidth = 4 * kGroup;
    for (Index first = (links.size() - 1) / kWidth * kWidth; first >= 0; first -= kWidth) {
      const Index rows = links.size() - first, width = std::min(kWidth, rows);
      const Matrix v = a_.block(first + 1, first, rows, width).triangularView<Eigen::UnitLower>();
      const auto taus = taus_.segment(first, width).asDiagonal();
      Matrix scaled = inner_product(v, v) * taus;  // Uᵗ·diag(τ), which is sound where τ = 0
      scaled.diagonal().setOnes();
      const Matrix inverse = solve_lower(scaled, Matrix::Identity(width, width)).transpose() * taus;
      for_each_panel(0, z.cols(), [&](Index col, Index cols) {
        auto part = z.block(first + 1, col, rows, cols);
        subtract_product(part, v, product(inverse, inner_product(v, part)));
      });
    }
  }

 private:
  static constexpr Index kGroup = 48;

  /// Within a group the rest of a is left as it is, and stands for a − VWᵗ − WVᵗ.
  void reduce(Index first, Index width) {
    const Index size = a_.rows();
    Matrix pairs = Matrix::Zero(size, 2 * width);  // v and w of each reflection, side by side
    const auto swapped = [](const Matrix& rows) -> Matrix {
      return rows.reshaped(2, rows.size() / 2).colwise().reverse().reshaped(rows.rows(), rows.cols());
    };
    for (Index k = 0; k < width; ++k) {
      const Index j = first + k, rest = size - j - 1;
      subtract_product(a_.col(j).tail(rest + 1), pairs.block(j, 0, rest + 1, 2 * k),
                       swapped(pairs.row(j).head(2 * k).transpose()));
      diagonal[j] = a_(j, j);
      a_.col(j).tail(rest).makeHouseholderInPlace(taus_[j], links[j]);
      a_(j + 1, j) = 1;
      const Vector v = a_.col(j).tail(rest);
      const auto earlier = pairs.block(j + 1, 0, rest, 2 * k);
      Vector w = symmetric_product(a_.bottomRightCorner(rest, rest), v);
      subtract_product(w, earlier, swapped(inner_product(earlier, v)));
      pairs.col(2 * k).tail(rest) = v;
      pairs.col(2 * k + 1).tail(rest) = taus_[j] * (w - taus_[j] / 2 * w.dot(v) * v);
    }
    for_each_panel(first + width, size, [&](Index col, Index cols) {
      subtract_product(a_.block(col, col, size - col, cols), pairs.bottomRows(size - col),
                       swapped(pairs.middleRows(col, cols).transpose()));
    });
  }

  Matrix a_;  // each v is below the diagonal of its column
  Vector taus_;
};

Spectrum by_rotations(const Matrix& a, bool with_vectors) {
  const Eigen::SelfAdjointEigenSolver<Matrix> solver(
      a, with_vectors ? Eigen::ComputeEigenvectors : Eigen::EigenvaluesOnly);
  return {solver.eigenvalues(), with_vectors ? solver.eigenvectors() : Matrix()};
}

/// Where the coordinates have very different units, rotations from the largest down keep the small eigenvalues' digits.
/// Divide and conquer does not.
Spectrum graded_eigen(const Matrix& a, bool with_vectors) {
  const std::vector<Index> order = order_by(a.rows(), [&](Index i) { return -a(i, i); });
  Spectrum spectrum = by_rotations(Matrix(a.selfadjointView<Eigen::Lower>())(order, order), with_vectors);
  if (with_vectors) spectrum.vectors(order, Eigen::all) = Matrix(spectrum.vectors);
  return spectrum;
}

}  // namespace

Spectrum symmetric_eigen(Matrix a, bool with_vectors) {
  constexpr Index kSmall = 48;
  if (a.size() == 0) return {};
  if (a.diagonal().minCoeff() > 0 && a.diagonal().maxCoeff() > 1e8 * a.diagonal().minCoeff())
    return graded_eigen(a, with_vectors);
  if (a.rows() <= kSmall) return by_rotations(a, with_vectors);
  double largest = 0;
  for (Index j = 0; j < a.cols(); ++j) largest = std::max(largest, a.col(j).tail(a.rows() - j).cwiseAbs().maxCoeff());
  const double scale = largest > 0 ? std::ldexp(1, std::ilogb(largest)) : 1;
  a /= scale;
  const TridiagonalForm form(std::move(a));
  Spectrum spectrum = tridiagonal_eigen(form.diagonal, form.links, with_vectors);
  spectrum.values *= scale;
  if (with_vectors) form.apply_q(spectrum.vectors);
  return spectrum;
}

}  // namespace riskcurve
