#include "simulators/analysis/minimax.hpp"

#include "core/estimators/shapes/black_box.hpp"
#include "tests/support.hpp"

namespace riskcurve::test {
namespace {

using Verdict = MinimaxFinding::Verdict;

MinimaxFinding finding_of(const std::string& rule, const Overrides& overrides = {}) {
  return minimax(study_of("model.p = 6\nestimator.rule = " + rule, overrides)).at(0);
}

MinimaxFinding iq_at(double q) {
  return minimax(config("iq-minimax", {fmt::format("loss.weighted.weights.7={}", q)})).at(0);
}

}  // namespace

TEST_CASE("in the IQ example Δ first turns negative at q = 1.647") {
  CHECK(iq_at(1).verdict == Verdict::proved);
  CHECK(iq_at(1.6465).verdict == Verdict::verified);
  const MinimaxFinding past = iq_at(1.648);
  CHECK(past.verdict == Verdict::undecided);
  CHECK(past.min_gap.value_or(0) < 0);
  CHECK(std::abs(past.witness[6] - 100) == near(89.3, 0.01));
}

TEST_CASE("and its largest risk at q = 2 is 809.4") {
  const MinimaxFinding finding = iq_at(2);
  CHECK(finding.verdict == Verdict::refuted);
  const auto [theta, risk] = finding.excess.value_or(MinimaxFinding::Excess{Vector::Zero(7)});
  CHECK(std::abs(risk.value - 809.44) < 0.01 + 5 * risk.se);
  CHECK(std::abs(theta[6] - 100) == near(88, 0.03));
}

TEST_CASE("a diagonal problem is decided at any p, by the ratio of its trace to its largest variance") {
  const auto with = [](double c) {  // T/λ₁ = 15,000, so the bound is 29,996
    return finding_of(fmt::format("{{ kind = 'james-stein', c = {} }}", c),
                      {"model.p=20000", "model.covariance={linspace=[1,2]}"});
  };
  CHECK(with(29'995).verdict == Verdict::proved);
  CHECK(with(29'997).verdict == Verdict::refuted);
}

TEST_CASE("Baranchik's bound, from both sides and in every model") {
  CHECK(finding_of("{ kind = 'james-stein', c = 8 }").verdict == Verdict::proved);
  const MinimaxFinding past = finding_of("{ kind = 'james-stein', c = 8.1 }");
  CHECK(past.verdict == Verdict::refuted);
  CHECK(past.min_gap == -kInfinity);
  // At S = c, from outside: Δ = c(2(k − 2) − c)/S.
  CHECK(finding_of("{ kind = 'james-stein', c = 9, positive_part = true }").min_gap.value_or(0) == near(-1, 1e-6));
  CHECK(finding_of("{ kind = 'james-stein' }", {"model.covariance=[20, 1, 1, 1, 1, 1]"}).verdict == Verdict::refuted);
  const Overrides wishart{"model={kind='unknown-covariance', p=6, n=20}",
                          "loss.own={kind='quadratic', weights='precision'}"};
  CHECK(finding_of("{ kind = 'james-stein', c = 9.4 }", wishart).verdict == Verdict::proved);
  CHECK(finding_of("{ kind = 'james-stein', c = 9.6 }", wishart).verdict == Verdict::refuted);
  CHECK(finding_of("{ kind = 'multiple-shrinkage', targets = [0, 3] }").verdict == Verdict::proved);
}

TEST_CASE("a rule that jumps is judged by its risk") {
  for (const char* rule : {"{ kind = 'baranchik', tau = 'S * (S < 12.6)' }", "{ kind = 'hard-threshold' }",
                           "{ kind = 'sure-threshold' }"}) {
    const MinimaxFinding finding = finding_of(rule);
    CHECK(finding.verdict == Verdict::refuted);
    CHECK(finding.excess);
    CHECK_FALSE(finding.min_gap);
  }
  CHECK(finding_of("{ kind = 'baranchik', tau = 'min(S, 4) - 0.01 * (S > 9)' }").verdict == Verdict::undecided);
}

TEST_CASE("a rule that gives only δ(x) is searched by finite differences") {
  for (const double c : {4.0, 12.0}) {
    const auto rule = [c](const Observed& observed, Block estimate, Scratch) {
      estimate = observed.x.colwise() * (1 - c / (c + observed.x.square().rowwise().sum())).eval();
    };
    Registry registry = Registry::built_in();
    registry.add(EstimatorKind{"mine", "", {}, "", [&](Options&, const ModelPtr& model) {
                                 return black_box_estimator(model, rule, {.continuous = true});
                               }});
    CHECK(minimax(study_of("model.p = 6\nestimator.rule.kind = 'mine'", {}, registry)).at(0).verdict ==
          (c < 8 ? Verdict::verified : Verdict::refuted));
  }
}

}  // namespace riskcurve::test
