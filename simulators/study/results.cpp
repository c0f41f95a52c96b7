#include "simulators/study/results.hpp"

#include <algorithm>
#include <memory>
#include <unordered_map>

#include "core/numerics/errors.hpp"
#include "core/numerics/order.hpp"
#include "simulators/study/parallel.hpp"

namespace riskcurve {

namespace {

template <class Text>
Column text_column(const char* name, const std::vector<Row>& rows, Text text_of) {
  std::unordered_map<std::string_view, std::uint32_t> places;
  std::vector<Field> levels;
  const auto codes = std::make_shared<std::vector<std::uint32_t>>();
  codes->reserve(rows.size());
  for (const Row& row : rows) {
    const auto [place, added] = places.try_emplace(std::invoke(text_of, row), levels.size());
    if (added) levels.emplace_back(std::string(place->first));
    codes->push_back(place->second);
  }
  return Column::of(
      name, [codes](std::size_t i) { return (*codes)[i]; }, std::move(levels));
}

}  // namespace

PairList::PairList(std::vector<PairFacts> pairs)
    : pairs_(std::move(pairs)), by_name_(order_by(std::ssize(pairs_), [this](std::size_t i) { return name_at(i); })) {}

const PairFacts& PairList::find(std::string_view rule, std::string_view loss) const {
  const std::pair name(rule, loss.substr(0, loss.find('[')));
  const auto found = std::ranges::lower_bound(by_name_, name, {}, [this](std::size_t i) { return name_at(i); });
  if (found == by_name_.end() || name_at(*found) != name)
    throw InputError("the stored run does not describe the rule `" + std::string(rule) + "`");
  return pairs_[*found];
}

Frame Results::frame() const {
  const auto of_rows = [this](const char* name, auto member) {
    return Column::of(name, [this, member](std::size_t i) { return std::invoke(member, rows[i]); });
  };
  std::vector<std::vector<Field>> labels;
  for (const CellFacts& cell : cells) labels.push_back(cell.labels);
  const auto measure = [](const Row& row) { return name_of(row.measure); };
  return {concatenated(label_columns(swept_keys, labels, of_rows("", &Row::cell).wholes),
                       {of_rows("point", [](const Row& row) { return row.point + 1; }), of_rows("norm", &Row::norm),
                        text_column("estimator", rows, &Row::rule), text_column("loss", rows, &Row::loss),
                        text_column("measure", rows, measure), of_rows("value", &Row::value), of_rows("se", &Row::se),
                        of_rows("replications", &Row::replications), text_column("method", rows, &Row::method),
                        of_rows("df", &Row::df)}),
          rows.size()};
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
