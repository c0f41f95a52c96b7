#include "simulators/analysis/findings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "simulators/analysis/significance.hpp"
#include "simulators/study/sweep.hpp"
#include "simulators/study/text.hpp"

namespace riskcurve {
namespace {

std::string sure_verdict(const CellFacts& cell, const Series& bias, const Series& risk) {
  constexpr double kFalseAlarm = 1e-4;
  const Row* worst = nullptr;
  double detectable = 0;
  for (std::size_t i = 0; i < bias.rows.size(); ++i) {
    const Row& row = *bias.rows[i];
    if (!std::isfinite(row.value)) return "SURE has no finite mean.";
    if (row.df == 0) return "SURE cannot be tested by `plain`, since its variance is infinite; use `auto`.";
    const double size = std::abs(risk.rows[i]->value);
    const double limit = critical_value(kFalseAlarm, bias.rows.size(), row.df) * row.se + unseen_events(size, row) +
                         std::max(1e-9, 4 * cell.pairs.find(row.rule, row.loss).resolution) * size;
    detectable = std::max(detectable, limit);
    if (std::abs(row.value) > limit && (!worst || std::abs(row.value) > std::abs(worst->value))) worst = &row;
  }
  if (worst)
    return fmt::format("SURE is biased, most at {}, by {}.", place_of(*worst, cell.theta_form), rounded(*worst));
  return fmt::format("no bias found in SURE; one above {:.2g} would have shown.", detectable);
}

}  // namespace

std::vector<std::string> sure_verdicts(const Results& results) {
  std::vector<std::string> verdicts;
  if (std::ranges::count(results.rows, Measure::sure_bias, &Row::measure) == 0) return verdicts;
  for (const std::vector<Series>& of_cell : series_by_cell(results)) {
    const CellFacts& cell = results.cells[of_cell.front().cell];
    const std::string where = results.swept_keys.empty() ? "" : ", " + describe_cell(results.swept_keys, cell.labels);
    const Series* risk = &of_cell.front();  // each pair's risk comes before its other measures
    for (const Series& series : of_cell) {
      if (series.measure == Measure::risk) risk = &series;
      if (series.measure == Measure::sure_bias)
        verdicts.push_back(
            fmt::format("{} (loss {}{}): {}", series.rule, series.loss, where, sure_verdict(cell, series, *risk)));
    }
  }
  return verdicts;
}

std::vector<std::string> warnings(const Results& results) {
  std::vector<const Row*> heavy, capped;
  for (const Row& row : results.rows) {
    if (row.df == 0) heavy.push_back(&row);
    if (const auto& tolerance = results.cells[row.cell].tolerance; tolerance && row.se > *tolerance)
      capped.push_back(&row);
  }
  std::vector<std::string> messages;
  if (!heavy.empty()) {
    messages.push_back(
        fmt::format("The loss of {} has an infinite variance here, so the se of `plain` cannot be trusted ({} rows, "
                    "marked by df = 0). The default method, `auto`, gets it right.",
                    joined(distinct(heavy, &Row::rule), ", "), heavy.size()));
  }
  if (!capped.empty()) {
    const Row& worst = **std::ranges::max_element(capped, {}, &Row::se);
    const std::string cause =
        worst.replications > 0
            ? fmt::format("before the cap, run.max_replications, stopped them at {} replications", worst.replications)
            : "by quadrature";
    messages.push_back(fmt::format("{} rows did not reach the tolerance {}. The largest se is {:.2g}, for {} under {}.",
                                   capped.size(), cause, worst.se, worst.rule, worst.loss));
  }
  return messages;
}

}  // namespace riskcurve
