#include "core/numerics/quadrature.hpp"
#include "simulators/analysis/compare.hpp"
#include "tests/support.hpp"

namespace riskcurve::test {

TEST_CASE("each dominance theorem holds inside its bound, and fails just past it") {
  for (const std::string name : {"normal", "unknown-variance", "unknown-covariance", "two-sample", "weights",
                                 "positive-part", "strawderman", "prediction"}) {
    for (const char* method : {"run.method=auto", "run.method=exact"}) {
      for (const Comparison& comparison : compare(results_of(config("dominance-" + name, {method})))) {
        INFO(name, " ", method, " ", comparison.rule, " ", comparison.loss);
        const bool past = has(comparison.rule, "past") || comparison.rule == "usual";
        CHECK(
            comparison.verdict ==
            (past ? Dominance::crosses : (comparison.rule == "plug-in" ? Dominance::dominated : Dominance::dominates)));
      }
    }
  }
}

TEST_CASE("the constant 2c* ties X at every θ, in all four models") {
  for (const auto& [name, c] :
       {std::pair{"normal", "10"}, {"unknown-variance", "10"}, {"unknown-covariance", "9.5"}, {"two-sample", "10"}}) {
    for (const char* method : {"run.method=auto", "run.method=plain", "run.method=exact"}) {
      const Results results =
          results_of(config(std::string("dominance-") + name, {method, std::string("estimator.optimal.c=") + c}));
      for (const Index point : {1, 3, 8})
        CHECK(agrees(row_of(results, "optimal", {point, Measure::difference, "invariant"}), 0));
    }
  }
}

TEST_CASE("James–Stein loses under other weights, and past the bound for a regression") {
  const Results weighted = results_of(kSteinStudy, {"model={covariance=[20, 1, 1, 1, 1, 1]}", "theta.norm=[15]"});
  CHECK(row_of(weighted, "js").value == near(41.59, 2e-4));
  CHECK(agrees(
      row_of(results_of(kSteinStudy, {"model.p=6", "estimator.js={kind='james-stein', toward='trend', c=7}"}), "js"),
      16.5));
}

TEST_CASE("prediction is dual to estimation") {
  const Results squared = results_of(config("duality", {"run.method=plain"})),
                truth = results_of(config("duality", {"run.method=exact"}));
  for (const Index point : {0, 3, 10})
    CHECK(agrees(row_of(squared, "js-plus", {point, Measure::risk, "prediction"}),
                 row_of(truth, "js-plus", {point, Measure::risk, "estimation"}).value + 3.5));

  // With Σ_y = ρΣ, 1 − b·(inflated loss) is e^(−bT₀)·(1 − b′·(estimation loss at b′ = b/(ρ + α²))).
  const double rho = 2, beta = 0.3, alpha = 1 - beta, b = alpha * beta, dual_b = b / (rho + alpha * alpha),
               omega = 1 + alpha / rho;
  const double t0 = 10 * (std::log(beta + alpha * omega) - alpha * std::log(omega)) / (2 * b);
  const Overrides study{"model.future_covariance=2", "predictor.wide={kind='inflated', estimator='plus'}",
                        "loss.own={kind='divergence', beta=0.3}",
                        fmt::format("loss.dual={{kind='divergence', beta={}}}", (1 - std::sqrt(1 - 4 * dual_b)) / 2)};
  const double estimation =
      row_of(results_of(kSteinStudy, concatenated(study, {"run.method=exact"})), "plus", {2, Measure::risk, "dual"})
          .value;
  CHECK(agrees(
      row_of(results_of(kSteinStudy, concatenated(study, {"run.method=plain"})), "wide", {2, Measure::risk, "own"}),
      (1 - std::exp(-b * t0) * (1 - dual_b * estimation)) / b));
}

TEST_CASE("George, Liang and Xu: a predictor's gain is the integral of its estimator's") {
  const std::string study =
      "model.p = 6\ntheta.norm = [0, 2.5]\nestimator.harmonic.kind = 'harmonic'\nestimator.mle.kind = "
      "'mle'\nrun.method = 'exact'\n";
  const double v_w = 0.25 / 1.25;
  double integral = 0;
  for (const auto [at, weight] : composite({v_w, 0.4, 1}, gauss_legendre(12))) {
    integral += weight *
                (6 * at - row_of(results_of(study, {fmt::format("model.covariance={}", at)}), "harmonic", {1}).value) /
                (2 * at * at);
  }
  const Overrides predictors{"model.future_covariance=0.25", "loss.kl={kind='divergence', beta=0}",
                             "predictor.flat={kind='bayes', estimator='mle'}", "run.baseline=flat",
                             "predictor.komaki={kind='bayes', estimator='harmonic'}"};
  for (const char* method : {"run.method=auto", "run.method=plain", "run.method=exact"}) {
    const Results results = results_of(study, concatenated(predictors, {method}));
    CHECK(agrees(row_of(results, "komaki", {0, Measure::difference, "kl"}), -2 * std::log(5)));
    CHECK(agrees(row_of(results, "komaki", {1, Measure::difference, "kl"}), -integral));
  }
  // The same prior as a mixture goes through the ratio of marginals.
  const Results mixture = results_of(
      study, concatenated(predictors, {"run.method=auto", "estimator.harmonic={kind='hierarchical', toward=0}"}));
  CHECK(agrees(row_of(mixture, "komaki", {1, Measure::difference, "kl"}), -integral));
}

TEST_CASE("a predictor with no method is refused with the reason") {
  CHECK(has(message_of([] { results_of(config("dominance-prediction", {"estimator.harmonic.kind=hierarchical"})); }),
            "0 < beta < 1"));
  CHECK(has(message_of([] { results_of(config("dominance-prediction", {"predictor.komaki.estimator=js-past"})); }),
            "no prior"));
}

}  // namespace riskcurve::test
