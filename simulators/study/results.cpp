#include "simulators/study/results.hpp"

#include <algorithm>

#include "core/numerics/errors.hpp"
#include "simulators/study/parallel.hpp"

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

std::vector<Series> series_of_cell(const Results& results, std::size_t cell) {
  std::vector<Series> series;
  std::map<std::tuple<std::string_view, std::string_view, Measure>, std::size_t> places;
  std::size_t next = 0;  // each point has the same series in the same order, so a search is seldom needed
  for (auto row = std::ranges::lower_bound(results.rows, cell, {}, &Row::cell);
       row != results.rows.end() && row->cell == cell; ++row, ++next) {
    if (next >= series.size() || std::tie(series[next].rule, series[next].loss, series[next].measure) !=
                                     std::tie(row->rule, row->loss, row->measure))
      next = places.try_emplace({row->rule, row->loss, row->measure}, series.size()).first->second;
    if (next == series.size()) series.push_back({cell, row->rule, row->loss, row->measure});
    series[next].rows.push_back(&*row);
  }
  return series;
}

std::vector<std::vector<Series>> series_by_cell(const Results& results) {
  std::vector<std::vector<Series>> cells(results.cells.size());
  for_each_index(cells.size(), [&](std::size_t cell) { cells[cell] = series_of_cell(results, cell); });
  return cells;
}

}  // namespace riskcurve
