#include "simulators/analysis/compare.hpp"

#include "simulators/study/text.hpp"
#include "tests/support.hpp"

namespace riskcurve::test {
namespace {

Comparison comparison_of(const std::string& rule, const Overrides& overrides, const std::string& baseline = "mle") {
  const std::vector<Comparison> all = compare(results_of(kSteinStudy, overrides), baseline);
  return all.at(std::ranges::find(all, rule, &Comparison::rule) - all.begin());
}

}  // namespace

TEST_CASE("dominance, either way round") {
  const Comparison js = comparison_of("js", {});
  CHECK(js.verdict == Dominance::dominates);
  CHECK(agrees(js.largest_gain.value_or(Row()), -8));
  CHECK_FALSE(js.largest_loss);
  CHECK(js.caveats.empty());
  CHECK(comparison_of("js", {}, "plus").verdict == Dominance::dominated);
  CHECK(has(message_of([] { comparison_of("js", {}, "mel"); }), "did you mean `mle`"));
}

TEST_CASE("a linear rule crosses where it should") {
  // Its risk is p/4 + ‖θ‖²/4.
  const Comparison linear =
      comparison_of("linear", {"estimator.linear={kind='linear', prior_covariance=1}", "theta.norm={to=8, points=33}"});
  CHECK(linear.verdict == Dominance::crosses);
  REQUIRE(linear.crossings.size() == 1);
  CHECK(linear.crossings[0] == near(std::sqrt(30), 1e-3));
  CHECK(linear.largest_loss.value_or(Row()).norm == 8);
}

TEST_CASE("equal risks, and differences that no draw or digit shows, make no verdict") {
  for (const char* method : {"run.method=auto", "run.method=plain", "run.method=exact"}) {
    CHECK(comparison_of("js", {method, "estimator.js.c=16", "theta.norm={to=9, points=40}"}).verdict ==
          Dominance::undecided);
    CHECK(comparison_of("plus", {method, "theta.norm=[30, 40]"}, "js").count(Comparison::Side::tied) == 2);
    CHECK(comparison_of("js", {method, "model.p=1000", "theta.norm=[200]", "run.replications=1000",
                               "loss.h={kind='divergence', beta=0.5}"})
              .verdict == Dominance::undecided);
  }
  // One rule by two quadratures.
  CHECK(comparison_of(
            "a", {"run.method=plain", "estimator.a.kind=hierarchical", "estimator.b={kind='harmonic', toward='mean'}"},
            "b")
            .count(Comparison::Side::tied) == 4);
  CHECK(comparison_of("js", {"run.method=plain", "model.p=3"}).count(Comparison::Side::untestable) == 4);
}

TEST_CASE("the count that an undecided comparison asks for decides it") {
  const Overrides far{"run.method=plain", "theta.norm=[60]"};
  const Comparison open = comparison_of("js", concatenated(far, {"run.replications=640"}));
  REQUIRE(open.verdict == Dominance::undecided);
  CHECK(
      comparison_of("js", concatenated(far, {fmt::format("run.replications={}", open.replications_needed.value_or(0))}))
          .verdict == Dominance::dominates);
}

TEST_CASE("a verdict says what the points did not vary") {
  CHECK(has(joined(comparison_of("js", {"estimator.js.toward=mean", "theta.direction=ones"}).caveats, ""),
            "lies on the target"));
  CHECK(has(joined(comparison_of("js", {"model.covariance={ar1=0.5}"}).caveats, ""), "direction"));
}

}  // namespace riskcurve::test
