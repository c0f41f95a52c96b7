#include "simulators/analysis/findings.hpp"
#include "tests/support.hpp"

namespace riskcurve::test {
namespace {

const Overrides kEveryRoute{"estimator.hb.kind=hierarchical", "estimator.soft.kind=soft-threshold", "run.baseline=mle",
                            "run.replications=20001", R"(run.measures=["sure"])"};

}  // namespace

TEST_CASE("the table is the same at any thread count") {
  for (const char* method : {"run.method=auto", "run.method=plain"}) {
    std::set<std::string> tables;
    for (const int threads : {1, 2, 5})
      with_threads(threads, [&] {
        tables.insert(to_csv(results_of(kSteinStudy, concatenated(kEveryRoute, {method})).frame()));
      });
    CHECK(tables.size() == 1);
  }
}

TEST_CASE("a row does not change when a comment, a point, a rule, a loss or a measure is added") {
  for (const char* method : {"run.method=auto", "run.method=plain"}) {
    const Overrides common = concatenated(kEveryRoute, {method});
    const Results small = results_of(kSteinStudy, common);
    const Results large =
        results_of(std::string("# note\n[estimator.first]\nkind = 'horseshoe'\n") + kSteinStudy,
                   concatenated(common, {"theta.norm=[0.5, 0, 1, 2, 4, 90]", "loss.kl={kind='divergence', beta=0}",
                                         "loss.squared.kind=quadratic", "run.measures=['sure', 'posterior_loss']"}));
    for (const Row& row : small.rows) {
      const Row& again = row_of(large, row.rule, {row.point + 1, row.measure});
      CHECK((row.value == again.value && row.se == again.se));
    }
  }
}

TEST_CASE("plain is the textbook method") {
  const Results results = results_of(kSteinStudy, {"run.method=plain", "run.replications=100003"});
  const Row& mle = row_of(results, "mle");
  CHECK(mle.replications == 100003);
  CHECK(mle.df == 100002);
  CHECK(agrees(mle, 10));
  // The loss is χ²₁₀, so the relative error of its sample deviation is √((2 + 12/10)/4n).
  CHECK(mle.se == near(std::sqrt(20.0 / 100003), 5 * std::sqrt(0.8 / 100003)));
}

TEST_CASE("every method gives James–Stein's closed forms") {
  for (const char* method : {"run.method=auto", "run.method=plain", "run.method=exact"}) {
    CHECK(agrees(row_of(results_of(kSteinStudy, {method}), "js"), 2));
    // With p = 4, E[1/S] = (1 − e^(−μ²/2))/μ².
    if (!has(method, "plain"))
      CHECK(agrees(row_of(results_of(kSteinStudy, {method, "model.p=4"}), "js", {2}), 4 - (1 - std::exp(-2))));
    CHECK(agrees(row_of(results_of(kSteinStudy, {method, "theta={prior_covariance=3}"}), "js"), 10 - 8 / 4.0));
  }
}

TEST_CASE("a million dimensions, and more than the Sobol' table has") {
  CHECK(agrees(row_of(results_of(kSteinStudy, {"model.p=1_000_000"}), "js"), 2));
  const Results wide =
      results_of(kSteinStudy, {"model.p=4000", "theta.norm=[0]", "run.replications=4096",
                               "estimator.kept={kind='limited-translation', estimator='js', limit=50}"});
  CHECK(row_of(wide, "kept").method == "sobol");
  CHECK(agrees(row_of(wide, "kept"), 2));
}

TEST_CASE("an infinite risk is inf, and an infinite variance is flagged under plain") {
  for (const char* method : {"run.method=auto", "run.method=plain", "run.method=exact"}) {
    CHECK(row_of(results_of(kSteinStudy, {method, "model.p=2", "estimator.js.c=1", "estimator.plus.c=1"}), "js", {3})
              .value == kInfinity);
  }
  for (const char* rule :
       {"estimator.js={kind='baranchik', tau='exp(S)'}", "estimator.js={kind='coordinatewise', rule='-exp(z^2)'}"}) {
    CHECK(has(message_of([&] { results_of(kSteinStudy, {rule}); }), "risk infinite"));
  }
  const Results heavy = results_of(kSteinStudy, {"run.method=plain", "model.p=4"});
  CHECK(row_of(heavy, "js").df == 0);
  CHECK(row_of(heavy, "plus").df > 0);
  CHECK(has(warnings(heavy).at(0), "cannot be trusted"));
  CHECK(warnings(results_of(kSteinStudy, {"model.p=4"})).empty());
}

TEST_CASE("a NaN stops the run, and names the rule and the draw") {
  for (const char* method : {"run.method=auto", "run.method=plain"}) {
    const std::string message = message_of<RunError>([&] {
      results_of(kSteinStudy, {method, "estimator.bad={kind='baranchik', tau='sqrt(25 - S)'}"});
    });
    CHECK((has(message, "`bad`") && has(message, "in draw ")));
  }
}

TEST_CASE("under a tolerance each row stops when it is met, or says that the cap came first") {
  const Results results = results_of(kSteinStudy, {"run.method=plain", "run.tolerance=0.005"});
  for (const Row& row : results.rows) CHECK((row.se <= 0.005 && row.se > 0.005 / 1.5));
  CHECK(row_of(results, "plus").replications < row_of(results, "mle").replications);
  CHECK(has(
      warnings(results_of(kSteinStudy, {"run.method=plain", "run.tolerance=1e-6", "run.max_replications=50000"})).at(0),
      "did not reach the tolerance"));
}

TEST_CASE("exact says what prevents it") {
  const std::string message = message_of([] {
    results_of(kSteinStudy, {"run.method=exact", "estimator.tuned.kind=sure-threshold"});
  });
  CHECK((has(message, "`run.method`") && has(message, "`tuned`")));
}

TEST_CASE("SURE's bias is found in the rules that jump, and in no other") {
  for (const char* method : {"run.method=auto", "run.method=plain"}) {
    const std::vector<std::string> verdicts = sure_verdicts(results_of(config("sure-bias", {method})));
    CHECK(verdicts.size() == 5);
    for (const std::string& verdict : verdicts)
      CHECK(has(verdict, "no bias found") == (verdict.starts_with("soft") || verdict.starts_with("js-plus")));
  }
}

}  // namespace riskcurve::test
