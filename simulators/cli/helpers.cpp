// The commands that help to write a study or a plug-in.

#include <fcntl.h>
#include <fmt/format.h>

#include "core/numerics/errors.hpp"
#include "simulators/analysis/contract.hpp"
#include "simulators/cli/command.hpp"
#include "simulators/cli/console.hpp"
#include "simulators/store/files.hpp"

namespace riskcurve::cli {
namespace {

constexpr std::string_view kStarter = R"(# `riskcurve list` shows every kind and its keys.
title = "James–Stein against the MLE"

[model]                 # X ~ N(θ, Σ)
p = 10
covariance = 1.0        # or a diagonal [1, 2, ...], { ar1 = 0.5 }, { file = "sigma.csv" }

[theta]                 # the ray of θ along which the risk is found
direction = "ones"
norm = { from = 0, to = 10, points = 41 }

[estimator.mle]
kind = "mle"

[estimator.js]
kind = "james-stein"

[estimator.js-plus]
kind = "james-stein"
positive_part = true

[loss.squared]
kind = "quadratic"

[run]
replications = 100_000  # or tolerance = 1e-4, for the se that you want
seed = 1
baseline = "mle"

# [sweep]
# "model.p" = [3, 5, 10]
)";

Exit init(const Arguments& arguments) {
  const std::string file = arguments.operands.empty() ? "study.toml" : arguments.operands.front();
  try {
    File(file, O_WRONLY | O_CREAT | O_EXCL).write(0, kStarter);
  } catch (const RunError& error) {
    throw InputError(fmt::format("{}; `riskcurve init FILE` takes another name", error.what()));
  }
  say(fmt::format("Wrote {0}. Next: riskcurve run {0}", file));
  return kDone;
}

Exit list(const Arguments& arguments) {
  print(arguments.registry().listing());
  return kDone;
}

Exit contract(const Arguments& arguments) {
  bool passed = true;
  const auto test = [&](const std::string& name, const Study& study) {
    const std::vector<std::string> faults = check_contract(study);
    passed = passed && faults.empty();
    print(fmt::format("{} {}\n", faults.empty() ? "ok    " : "FAILED", name));
    for (const std::string& fault : faults) print("       " + fault + "\n");
  };
  if (!arguments.operands.empty()) test(arguments.operands.front(), arguments.study());
  std::vector<ExampleStudy> examples = example_studies(arguments.has("plugin") ? Registry() : Registry::built_in());
  for (const std::string& file : arguments.texts("plugin"))
    examples = concatenated(examples, example_studies(Registry().load_plugin(file)));
  for (const auto& [kind, text] : examples) {
    if (arguments.operands.empty())
      test(kind, Study({"the example of " + kind, text, arguments.texts("set")}, arguments.registry()));
  }
  return passed ? kDone : kDifference;
}

}  // namespace

std::vector<Command> helper_commands() {
  return {
      {"init", "[FILE]", "Write a starter study, by default study.toml", "  riskcurve init\n", 0, 1, false, {}, init},
      {"list", "", "List every kind of model, estimator, predictor and loss, with its keys", "  riskcurve list\n", 0, 0,
       false, [](auto add) { add("plugin", many("FILE"), "list this plug-in's kinds too; repeatable"); }, list},
      {"contract",
       "[STUDY]",
       "Test a study's rules, or a plug-in's kinds, for internal consistency",
       "  riskcurve contract --plugin ./libmine.so\n  riskcurve contract study.toml\n",
       0,
       1,
       true,
       {},
       contract}};
}

}  // namespace riskcurve::cli
