// The commands that ask a question of a study or a run.

#include <fmt/format.h>

#include "core/numerics/errors.hpp"
#include "simulators/analysis/check.hpp"
#include "simulators/analysis/compare.hpp"
#include "simulators/cli/command.hpp"
#include "simulators/cli/console.hpp"
#include "simulators/report/analysis_figures.hpp"
#include "simulators/report/escape.hpp"
#include "simulators/report/gnuplot.hpp"
#include "simulators/report/report.hpp"
#include "simulators/store/tables.hpp"
#include "simulators/study/runner.hpp"
#include "simulators/study/text.hpp"

namespace riskcurve::cli {
namespace {

/// With --out, the table and the figures also go to that folder.
Exit deliver(const Arguments& arguments, const std::string& name, const Frame& frame,
             const std::vector<Figure>& figures) {
  const std::string csv = to_csv(frame);
  print(csv);
  if (!arguments.has("out")) return kDone;
  OutputFolder folder(arguments.text("out"), {});
  if (!write_figures(folder, figures, {{name, csv}})) say(std::string(kNoGnuplot));
  return kDone;
}

Exit run_compare(const Arguments& arguments) {
  const Results results = load_results(arguments.operands.front());
  const std::vector<Comparison> comparisons = compare(results, arguments.optional_text("baseline"));
  if (comparisons.empty()) say("There is nothing to compare: the run has no second rule of the baseline's class.");
  std::vector<std::string> paragraphs;
  paragraphs.reserve(comparisons.size());
  for (const Comparison& comparison : comparisons)
    paragraphs.push_back(joined(describe(results, comparison), "\n  ") + "\n");
  print(arguments.has("csv") ? to_csv(comparison_frame(results, comparisons))
                             : terminal_text(joined(paragraphs, "\n")));
  return kDone;
}

Exit run_check(const Arguments& arguments) {
  const CheckResult result = check(arguments.study(), arguments.operands[1],
                                   {arguments.has("identical"), arguments.has("update")}, Supervisor().control());
  print(arguments.has("csv") ? to_csv(result.frame()) : terminal_text(result.text()));
  return result.passed() ? kDone : kDifference;
}

Exit run_estimate(const Arguments& arguments) {
  if (arguments.has("data") == arguments.has("ray"))
    throw InputError("estimate needs either --data FILE or --ray VECTOR");
  const Study study = arguments.study();
  const Matrices matrices = matrices_named(arguments.text("matrices", "auto"));
  if (arguments.has("data")) {
    const Data data = read_data(study, arguments.text("data"), arguments.text("column"), arguments.text("label"));
    return deliver(arguments, "estimates.csv", estimate_frame(study.sweep().keys(), estimate(study, data, matrices)),
                   {});
  }
  const Walk walk(study, arguments.texts("ray"), arguments.text("from", "0"), arguments.options["to"].as<double>(),
                  arguments.options["points"].as<int>());
  std::vector<Estimates> estimates = estimate(study, walk.data(), matrices);
  const std::vector<Figure> figures = walk_figures(study, walk, estimates);
  return deliver(arguments, "estimates.csv",
                 estimate_frame(study.sweep().keys(), std::move(estimates), {"ray", "t"}, walk.row_labels()), figures);
}

Exit run_minimax(const Arguments& arguments) {
  const Study study = arguments.study();
  const std::vector<MinimaxFinding> findings = minimax(study, Supervisor().control());
  return deliver(arguments, "minimax.csv", minimax_frame(study, findings), minimax_figures(study, findings));
}

}  // namespace

std::vector<Command> analysis_commands() {
  constexpr const char* kOut = "also write the table, and any figures, to this folder";
  return {
      {"compare", "DIR", "Say which rule dominates which, and where curves cross",
       "  riskcurve compare runs/study\n  riskcurve compare runs/study --baseline js --csv\n", 1, 1, false,
       [](auto add) {
         add("baseline", one("NAME"), "the rule that the others are set against; default: the study's, or the MLE")(
             "csv", "print a table");
       },
       run_compare},
      {"check", "STUDY TABLE", "Rerun a study, and test it against a stored risk table",
       "  riskcurve check study.toml expected.csv --update\n  riskcurve check study.toml expected.csv\n", 2, 2, true,
       [](auto add) {
         add("update", "rewrite the table")("identical", "demand the same values, bit for bit")(
             "csv", "print how every row fared");
       },
       run_check},
      {"estimate", "STUDY", "Apply the estimators to observed data",
       R"(  riskcurve estimate study.toml --data x.csv
  riskcurve estimate areas.toml --data areas.csv --column estimate --label name
  riskcurve estimate study.toml --ray e1 --ray ones --to 8 --out figures
)",
       1, 1, true,
       [](auto add) {
         add("data", one("FILE"), "an observation of X in each row, or one as a column")(
             "column", one("NAME"), "the column of --data that holds X");
         add("label", one("NAME"), "the column of --data that names the coordinates");
         add("matrices", one("WHICH"), "whole, diagonal, or auto: whole up to 200 coordinates");
         add("ray", many("VECTOR"), "in place of data, walk along x = from + t * VECTOR; repeatable")(
             "from", one("VECTOR"), "where the rays start; default 0");
         add("to", po::value<double>()->default_value(10)->value_name("T"), "the last t")(
             "points", po::value<int>()->default_value(101)->value_name("N"), "the number of t");
         add("out", one("DIR"), kOut);
       },
       run_estimate},
      {"minimax", "STUDY", "Prove, verify or refute that each estimator is minimax",
       "  riskcurve minimax study.toml\n  riskcurve minimax sweep.toml --out figures\n", 1, 1, true,
       [](auto add) { add("out", one("DIR"), kOut); }, run_minimax}};
}

}  // namespace riskcurve::cli
