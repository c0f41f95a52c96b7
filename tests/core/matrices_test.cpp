#include <Eigen/Eigenvalues>

#include "core/numerics/dense.hpp"
#include "core/numerics/operator.hpp"
#include "core/numerics/spectrum.hpp"
#include "tests/support.hpp"

namespace riskcurve::test {
namespace {

Matrix filled(Index rows, Index cols) {
  return Matrix::NullaryExpr(
      rows, cols, [](Index i, Index j) { return std::sin(static_cast<double>(3 * i * i + 7 * j * j + i * j + 1)); });
}

Matrix by_lag(Index size, const std::function<double(double)>& entry) {
  return Matrix::NullaryExpr(size, size, [&](Index i, Index j) { return entry(static_cast<double>(std::abs(i - j))); });
}

Matrix autoregressive(Index size, double rho) {
  return by_lag(size, [rho](double lag) { return std::pow(rho, lag); });
}

/// An operator, and its entries by Eigen's own dense algebra.
struct Twin {
  Operator structured;
  Matrix plain;
};

std::vector<Twin> twins(Index size) {
  const Vector line = Vector::LinSpaced(size, 1, 2);
  const Matrix identity = Matrix::Identity(size, size), full = filled(size, size), sigma = autoregressive(size, 0.7),
               lower = sigma.llt().matrixL(), whiten = lower.triangularView<Eigen::Lower>().solve(identity);
  const Index half = size / 2;
  Matrix paired = line.asDiagonal(), blocks = 2 * identity;
  paired.topRightCorner(half, half) = paired.bottomLeftCorner(half, half) = 3 * Matrix::Identity(half, half);
  blocks.topLeftCorner(half, half) = sigma.topLeftCorner(half, half);
  const Operator diagonal = Operator::diagonal(line), covariance = Operator::dense(sigma),
                 two =
                     Operator::block_diagonal(Operator::dense(autoregressive(half, 0.7)), Operator::identity(half, 2));
  const auto [values, vectors] = covariance.eigenbasis();
  return {{Operator::identity(size, 3), 3 * identity},
          {diagonal, line.asDiagonal()},
          {Operator::paired(line, Vector::Constant(size, 3)), paired},
          {diagonal.plus_low_rank(full.leftCols(2), full.rightCols(2)),
           Matrix(line.asDiagonal()) + full.leftCols(2) * full.rightCols(2).transpose()},
          {Operator::dense(full).transposed() * -2.0, -2 * full.transpose()},
          {covariance * 4.0, 4 * sigma},
          {(covariance * 4.0).root(), 2 * lower},
          {covariance.root().transposed(), lower.transpose()},
          {covariance.root().inverse(), whiten},
          {covariance.root().inverse().transposed(), whiten.transpose()},
          {covariance.inverse() * 0.5, whiten.transpose() * whiten / 2},
          {covariance.inverse().inverse() + covariance, 2 * sigma},
          {vectors * Operator::diagonal(values) * vectors.transposed(), sigma},
          {two, blocks},
          {two.inverse(), blocks.llt().solve(identity)},
          {two.root(), blocks.llt().matrixL()}};
}

}  // namespace

TEST_CASE("structured operators, and their products, agree with dense algebra") {
  for (const Index size : {2, 6, 260}) {
    const std::vector<Twin> all = twins(size);
    const Matrix x = filled(32, size);
    Arena arena;
    for (std::size_t first = 0; first < all.size(); ++first) {
      for (std::size_t second = 0; second<all.size(); second += size> 100 ? 1 + first % 3 : 1) {
        CAPTURE(size);
        CAPTURE(first);
        CAPTURE(second);
        const auto &a = all[first], &b = all[second];
        const Matrix expected = product(a.plain, b.plain), mapped = product(x, expected.transpose());
        const Operator both = a.structured * b.structured;
        Scratch scratch(arena);
        const Block lanes = block_of(x, scratch);
        Block forms = scratch.block(x.rows(), 1);
        both.quadratic_form(lanes, forms.data(), scratch);
        CHECK(forms.matrix().isApprox(x.cwiseProduct(mapped).rowwise().sum(), 1e-9));
        CHECK(both.apply(lanes, scratch).matrix().isApprox(mapped, 1e-11));
        CHECK(both.times(x.transpose()).isApprox(mapped.transpose(), 1e-11));
        CHECK(both.transposed().to_dense().isApprox(expected.transpose(), 1e-11));
        CHECK(a.structured.trace_with(b.structured) == doctest::Approx(expected.trace()).epsilon(1e-9));
        CHECK((a.structured + b.structured).to_dense().isApprox(a.plain + b.plain, 1e-11));
        const double ratio = a.plain.trace() / b.plain.trace();
        if (a.plain.isApprox(a.plain.transpose()) && a.plain.diagonal().minCoeff() > 0)
          CHECK(a.structured.ratio_to(b.structured).has_value() == a.plain.isApprox(ratio * b.plain, 1e-11));
      }
    }
  }
}

TEST_CASE("a covariance cancels against its inverse, root and eigenvectors, and nothing is formed") {
  const Operator sigma = Operator::dense(autoregressive(5, 0.7)) * 4.0, root = sigma.root(),
                 vectors = sigma.eigenbasis().vectors;
  CHECK((sigma.inverse() * sigma).is_uniform());
  CHECK((root.transposed() * sigma.inverse() * root).is_uniform());
  CHECK((vectors.transposed() * vectors).is_uniform());
  CHECK((root * root.transposed()).same_as(sigma));
}

TEST_CASE("large factorisations, made in panels, give back their matrix") {
  for (const double band : {30, 500}) {
    const Matrix a = by_lag(500, [band](double lag) { return std::max(0.0, 1 - lag / band); });
    const Matrix root = Operator::dense(a).root().to_dense();
    CHECK(product(root, root.transpose()).isApprox(a));
    CHECK(solve_lower(root, root).isIdentity(1e-9));
    CHECK(solve_upper(root, root.transpose()).isIdentity(1e-9));
    const auto [q, r] = thin_qr(a.leftCols(300));
    CHECK((product(q, r).isApprox(a.leftCols(300)) && inner_product(q, q).isIdentity(1e-10)));
  }
}

TEST_CASE("eigenvectors are orthogonal and exact, also where the values are repeated, clustered or graded") {
  for (const Index size : {49, 97, 330}) {
    const Matrix full = filled(size, size), steps = by_lag(size, [](double lag) { return lag == 1 ? 1 : 0; });
    const Vector ramp = Vector::LinSpaced(size, -1, 1), graded = (20 * ramp).array().exp();
    Matrix glued = steps;  // copies of Wilkinson's matrix, barely joined
    for (Index i = 0; i < size; ++i) {
      glued(i, i) = static_cast<double>(std::abs(i % 21 - 10));
      if (i % 21 == 0 && i > 0) glued(i, i - 1) = glued(i - 1, i) = 1e-8;
    }
    const std::vector<Matrix> all{full + full.transpose(),
                                  autoregressive(size, 0.5) * 1e-140,
                                  autoregressive(size, 0.999) * 1e140,
                                  by_lag(size, [](double lag) { return lag == 0 ? 1 : 0.3; }),
                                  Matrix::Identity(size, size) + 1e-13 * (full + full.transpose()),
                                  product(full.leftCols(3), full.leftCols(3).transpose()),
                                  graded.asDiagonal() * autoregressive(size, 0.5) * graded.asDiagonal(),
                                  steps,
                                  glued,
                                  ramp.asDiagonal(),
                                  Matrix::Zero(size, size)};
    for (const Matrix& a : all) {
      CAPTURE(size);
      CAPTURE(&a - all.data());
      const Vector expected = Eigen::SelfAdjointEigenSolver<Matrix>(a, Eigen::EigenvaluesOnly).eigenvalues();
      const double allowed = 1e-13 * expected.cwiseAbs().maxCoeff();
      const auto [values, vectors] = symmetric_eigen(a);
      CHECK(((values - expected).array().abs() <= allowed).all());
      CHECK(((symmetric_eigen(a, false).values - expected).array().abs() <= allowed).all());
      CHECK(((product(a, vectors) - vectors * values.asDiagonal()).array().abs() <= allowed).all());
      CHECK(inner_product(vectors, vectors).isIdentity(1e-13));
    }
  }
}

}  // namespace riskcurve::test
