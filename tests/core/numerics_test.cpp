#include "core/numerics/dense.hpp"
#include "core/numerics/formula.hpp"
#include "core/numerics/pack.hpp"
#include "core/numerics/quadrature.hpp"
#include "core/numerics/special.hpp"
#include "core/numerics/table.hpp"
#include "tests/support.hpp"

namespace riskcurve::test {

TEST_CASE("vector functions match the C library's") {
  for (int step = -690; step <= 690; ++step) {
    const double x = 1.003 * step, tiny = std::ldexp(1.3, -std::abs(step) / 8);
    CHECK(exponential(splat(x))[0] == near(std::exp(x), 2e-13));
    CHECK(exponential_minus_one(splat(-tiny))[0] == near(std::expm1(-tiny), 1e-13));
    CHECK(logarithm(splat(std::exp(x) + 2))[0] == near(std::log(std::exp(x) + 2), 1e-14));
    CHECK(logarithm_one_plus(splat(tiny))[0] == near(std::log1p(tiny), 1e-14));
  }
  CHECK(std::isnan(exponential(splat(kNaN))[0]));
}

TEST_CASE("a table gives a function and its slope, inside its range and past it") {
  const Table table([](double x) { return std::log(3 + x); }, {});
  for (const double x : {0.0, 1e-9, 0.7, 31.99, 1e5, 1e13, 1e20}) {
    CHECK(table.at(x).value == near(std::log(3 + x), 1e-12));
    CHECK(table.at(x).slope == near(1 / (3 + x), 1e-8));
    CHECK(table.rough()->at(x).value == near(std::log(3 + x), Curve::kRoughError));
    CHECK(table.rough()->at(x).slope == near(1 / (3 + x), 1e-5));
  }
  CHECK(std::isnan(table.at(kNaN).value));
  CHECK(std::isnan(table.rough()->at(kNaN).value));
}

TEST_CASE("the truncated gamma mean has Berger and Robert's values") {
  CHECK(truncated_gamma(0.5, 1).mean == near(0.2911250948, 1e-9));
  CHECK(truncated_gamma(2, 9).mean == near(0.3912008010, 1e-9));
  CHECK(truncated_gamma(99, 198).mean == near(0.9219631075, 1e-9));
  CHECK(truncated_gamma(4999, 0).mean == near(4999.0 / 5000, 1e-14));
  CHECK(truncated_gamma(3, 1e12).mean == near(6e-12, 1e-10));
}

TEST_CASE("a formula gives its value and slope, and finds where it switches") {
  const Formula formula("min(S, k - 2) + b * log(S) ^ 2", "S", {{"k", 7}, {"b", 2}});
  CHECK(formula.at(3).value == near(3 + 2 * std::pow(std::log(3), 2), 1e-13));
  CHECK(formula.at(6).slope == near(4 * std::log(6) / 6, 1e-13));
  const Roughness kinked = formula.analyse(false).roughness;
  CHECK(kinked.continuous);
  REQUIRE(kinked.breaks.size() == 1);
  CHECK(kinked.breaks[0] == near(5, 1e-12));
  const Roughness narrow = Formula("(S > 7) * (S < 7.000001)", "S").analyse(false).roughness;
  CHECK_FALSE(narrow.continuous);
  CHECK(narrow.breaks.size() == 2);
}

TEST_CASE("what muparser would misread is refused") {
  for (const char* text : {"0,5*S", "S=3", "S +", "T", "sin(S)", ""}) CHECK_THROWS_AS(Formula(text, "S"), InputError);
  CHECK_THROWS_AS(Formula(std::string(Formula::kMaxLength + 1, '1'), "S"), InputError);
}

TEST_CASE("adaptive quadrature finds a narrow peak") {
  const auto rule =
      adaptive_rule([](double u) { return Vector::Constant(1, -std::pow((u - 3.3) / 1e-3, 2) / 2); }, {-20, 20});
  CHECK(std::exp(log_integrals(rule)[0]) == near(1e-3 * std::sqrt(2 * std::numbers::pi), 1e-10));
}

TEST_CASE("structured operators agree with dense algebra") {
  for (const Index size : {2, 6, 200}) {
    const auto filled = [](Index rows, Index cols) -> Matrix {
      return Matrix::NullaryExpr(rows, cols,
                                 [](Index i, Index j) { return std::sin(static_cast<double>(3 * i + 7 * j * j + 1)); });
    };
    const Operator diagonal = Operator::diagonal(Vector::LinSpaced(size, 1, 2));
    const std::vector all{Operator::identity(size, 3),
                          diagonal,
                          Operator::paired(filled(size, 1), Vector::LinSpaced(size, 3, 5)),
                          diagonal.plus_low_rank(filled(size, 2), 2 * filled(size, 2).reverse()),
                          Operator::dense(filled(size, size)),
                          Operator::dense(filled(size, size).triangularView<Eigen::Lower>())};
    Arena arena;
    for (const Operator& a : all) {
      Scratch scratch(arena);
      const Matrix x = filled(56, size);
      CHECK(a.apply(block_of(x, scratch), scratch).matrix().isApprox(x.lazyProduct(a.to_dense().transpose())));
      for (const Operator& b : all) {
        const Matrix product = a.to_dense().lazyProduct(b.to_dense());
        CHECK((a * b).to_dense().isApprox(product));
        CHECK(a.trace_with(b) == doctest::Approx(product.trace()));
      }
    }
  }
}

TEST_CASE("large factorisations, made in panels, give back their matrix") {
  for (const Index band : {30, 500}) {
    const Matrix a = Matrix::NullaryExpr(500, 500, [band](Index i, Index j) {
      return std::max(0.0, 1 - static_cast<double>(std::abs(i - j)) / static_cast<double>(band));
    });
    const Operator root = Operator::dense(a).root();
    CHECK((root * root.transposed()).to_dense().isApprox(a));
    CHECK((root.inverse() * root).to_dense().isIdentity(1e-9));
    const auto [q, r] = thin_qr(a.leftCols(300));
    CHECK((product(q, r).isApprox(a.leftCols(300)) && inner_product(q, q).isIdentity(1e-10)));
  }
}

}  // namespace riskcurve::test
