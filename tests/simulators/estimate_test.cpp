#include "simulators/analysis/estimate.hpp"

#include "tests/support.hpp"

namespace riskcurve::test {
namespace {

/// NaN if there is no such row.
double value_of(const Estimates& estimates, int rule, Quantity quantity, int i = -1, int j = -1) {
  for (const Estimates::Item& item : estimates.items()) {
    if (item.estimator == rule && item.quantity == quantity && item.i == i && item.j == j) return item.value;
  }
  return kNaN;
}

Estimates at(const Study& study, const Matrix& x) { return estimate(study, {"x", x}).at(0); }

}  // namespace

TEST_CASE("the worked numbers of Berger and Robert's p = 6 example") {
  const Study study = config("berger");
  const Estimates last = at(study, std::sqrt(99) * Vector::Unit(6, 5)),
                  first = at(study, std::sqrt(9.9) * Vector::Unit(6, 0));
  const Estimates all = at(study, Vector{{1.65, 3, 3, 3, 3, 16.5}}.cwiseSqrt()), origin = at(study, Vector::Zero(6));
  for (const auto& [estimates, posterior, sure] :
       {std::tuple{&last, 14.218, 26.858}, {&first, 9.762, 5.437}, {&all, 10.665, 9.779}, {&origin, 6.7, -0.7}}) {
    CHECK(std::abs(value_of(*estimates, 1, Quantity::posterior_loss) - posterior) < 6e-4);
    CHECK(std::abs(value_of(*estimates, 1, Quantity::sure) - sure) < 6e-4);
  }
  CHECK(value_of(last, 1, Quantity::estimate, 5) == near(6.411, 1e-4));
  CHECK(value_of(last, 1, Quantity::posterior_covariance, 5, 5) == near(10.904, 1e-4));
  CHECK(value_of(last, 1, Quantity::unbiased_mse, 5, 5) == near(24.330, 1e-4));
  CHECK(value_of(last, 1, Quantity::upper, 5) == near(6.411 + 1.96 * std::sqrt(10.904), 1e-4));
  const Results risks = results_of(config("berger", {"theta.norm=[0, 10, 12.75]"}));
  for (const auto& [point, risk] : {std::pair{0, 5.04}, {1, 21.01}, {2, 22.32}})
    CHECK(std::abs(row_of(risks, "robust", {point}).value - risk) < 0.006);
}

TEST_CASE("a hierarchical rule with equal variances is Berger's, at any scale, distance and p") {
  for (const Index p : {4, 2000}) {
    for (const double unit : {1e-6, 1e5}) {
      for (const double distance : {0.0, 1.0, 1e5}) {
        const Study study =
            study_of("estimator.a.kind = 'hierarchical'\nestimator.b = { kind = 'berger', toward = 'mean' }",
                     {fmt::format("model.covariance={}", unit * unit)});
        const Estimates both = at(study, unit * (7 + distance * Vector::LinSpaced(p, -1.7, 1.7).array()).matrix());
        CHECK(std::abs(value_of(both, 0, Quantity::estimate, 0) - value_of(both, 1, Quantity::estimate, 0)) <
              1e-8 * unit);
        CHECK(value_of(both, 0, Quantity::posterior_covariance, 0, 0) ==
              near(value_of(both, 1, Quantity::posterior_covariance, 0, 0), 1e-8));
        CHECK(std::isnan(value_of(both, 0, Quantity::posterior_covariance, 0, 1)) == (p > kMostForWholeMatrices));
      }
    }
  }
}

TEST_CASE("nothing biased or undefined is given") {
  const Study study = study_of(kSteinStudy, {"estimator.hard.kind=hard-threshold"});
  const Estimates away = at(study, Vector::Ones(10)), on_target = at(study, Vector::Zero(10));
  CHECK(value_of(away, 1, Quantity::sure) == near(10 - 64 / 10.0, 1e-12));
  CHECK(std::isnan(value_of(away, 1, Quantity::posterior_loss)));
  CHECK(std::isnan(value_of(away, 3, Quantity::sure)));
  CHECK(std::isnan(value_of(away, 3, Quantity::unbiased_mse, 0, 0)));
  CHECK(std::isnan(value_of(on_target, 1, Quantity::sure)));
  CHECK(value_of(on_target, 1, Quantity::estimate, 0) == 0);
}

TEST_CASE("with an unknown scale, the rule uses the data's and not the study's") {
  const Estimates variance =
      at(study_of(kSteinStudy, {"model={kind='unknown-variance', df=6, variance=99}"}), Vector{{1, 2, 2, 4, 0.5}});
  CHECK(value_of(variance, 1, Quantity::estimate, 3) == near(4 * (1 - 2 * 0.5 / 25), 1e-12));
  // These six rows have the mean (3, 0, 0) and the sample covariance diag(0.4, 1.6, 3.6).
  const Matrix raw{{4, 0, 0}, {2, 0, 0}, {3, 2, 0}, {3, -2, 0}, {3, 0, 3}, {3, 0, -3}};
  const Estimates covariance =
      at(study_of(kSteinStudy, {"model={kind='unknown-covariance', n=6, covariance={ar1=0.7}}"}), raw);
  CHECK(value_of(covariance, 1, Quantity::estimate, 0) == near(3 * (1 - 1 / (6 * 9 / 0.4)), 1e-12));
}

}  // namespace riskcurve::test
