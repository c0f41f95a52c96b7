#include "simulators/analysis/contract.hpp"

#include "simulators/riskcurve.hpp"
#include "simulators/study/text.hpp"
#include "tests/support.hpp"

namespace riskcurve::test {
namespace {

/// g = 1/(1 + S), with the slope of a constant.
class WrongSlope final : public Curve {
  void evaluate(const double* s, Index count, double* g, double* slope, Scratch /*scratch*/) const override {
    fill(g, count, [s](Index i) { return 1 / (1 + load(s + i)); });
    if (slope) std::fill_n(slope, count, 0);
  }
};

std::string faults_of(const std::function<EstimatorPtr(Options&, const ModelPtr&)>& make) {
  Registry added, all = Registry::built_in();
  added.add(EstimatorKind{"broken", "", {}, "", make});
  all.add(added.estimators.front());
  return joined(check_contract(study_of(example_studies(added).front().text, {}, all)), "\n");
}

std::string faults_of_function(const EstimateFunction& rule) {
  return faults_of(
      [&](Options&, const ModelPtr& model) { return black_box_estimator(model, rule, {.continuous = true}); });
}

}  // namespace

TEST_CASE("every built-in kind keeps the contract") {
  for (const ExampleStudy& example : example_studies(Registry::built_in())) {
    INFO(example.kind);
    CHECK(joined(check_contract(study_of(example.text)), "\n") == "");
  }
}

TEST_CASE("the contract catches a wrong slope, a draw that sees its block, and a false claim of continuity") {
  CHECK(has(faults_of([](Options& options, const ModelPtr& model) {
              return std::make_shared<ScalarRule>(model, ScalarShape(*model, read_toward(options, *model),
                                                                     {std::make_shared<WrongSlope>(), {{}, true}}));
            }),
            "finite differences"));
  CHECK(has(faults_of_function(
                [](const Observed& observed, Block estimate, Scratch) { estimate = observed.x - observed.x.mean(); }),
            "alone than in a block"));
  CHECK(has(faults_of_function([](const Observed& observed, Block estimate, Scratch) {
              estimate = (observed.x.abs() > 1).select(observed.x, 0);
            }),
            "declares that it is continuous"));
}

}  // namespace riskcurve::test
