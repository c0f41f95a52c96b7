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

}  // namespace riskcurve::test
