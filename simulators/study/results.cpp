#include "simulators/study/results.hpp"

#include <algorithm>

#include "core/numerics/errors.hpp"

namespace riskcurve {

const PairFacts& CellFacts::pair(const std::string& rule, const std::string& loss) const {
  const std::string name = loss.substr(0, loss.find('['));
  const auto found =
      std::ranges::find_if(pairs, [&](const PairFacts& facts) { return facts.rule == rule && facts.loss == name; });
  if (found == pairs.end()) throw InputError("the stored run does not describe the rule `" + rule + "`");
  return *found;
}

Frame Results::frame() const {
  return {concatenated(swept_keys, {"point", "norm", "estimator", "loss", "measure", "value", "se", "replications",
                                    "method", "df"}),
          rows.size(), [this](std::size_t i) {
            const Row& row = rows[i];
            return concatenated(cells[row.cell].labels,
                                {row.point + 1, row.norm, row.rule, row.loss, std::string(name_of(row.measure)),
                                 row.value, row.se, row.replications, row.method, row.df});
          }};
}

bool Series::is_cross_term() const {
  if (!is_component()) return false;
  const std::size_t open = loss.find('['), comma = loss.find(',', open);
  return loss.substr(open + 1, comma - open - 1) + "]" != loss.substr(comma + 1);
}

std::vector<std::vector<Series>> series_by_cell(const Results& results) {
  std::vector<std::vector<Series>> cells(results.cells.size());
  std::map<std::tuple<std::size_t, std::string_view, std::string_view, Measure>, std::size_t> places;
  for (const Row& row : results.rows) {
    std::vector<Series>& series = cells[row.cell];
    const auto [place, added] = places.try_emplace({row.cell, row.rule, row.loss, row.measure}, series.size());
    if (added) series.push_back({row.cell, row.rule, row.loss, row.measure});
    series[place->second].rows.push_back(&row);
  }
  return cells;
}

}  // namespace riskcurve
