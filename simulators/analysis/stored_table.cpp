#include "simulators/analysis/stored_table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/numerics/errors.hpp"
#include "simulators/study/columns.hpp"
#include "simulators/study/text.hpp"

namespace riskcurve {
namespace {

/// The same for a value however a spreadsheet has saved it.
std::string canonical(std::string_view text) {
  if (const auto number = Sheet::any_number(text)) return fmt::format("{:.15g}", *number + 0.0);
  if (text == "TRUE" || text == "True") return "true";
  return text == "FALSE" || text == "False" ? "false" : std::string(without_guard(text));
}

/// The cells of the study, by their values of the table's keys.
std::map<std::vector<std::string>, std::vector<std::size_t>> cells_by_label(const StoredTable& table,
                                                                            const Results& results) {
  const Value study = parse_toml(results.resolved, results.source.file.string());
  std::vector<std::string> fixed;  // a key that is no longer swept may still have the stored value
  for (const std::string& key : table.keys) {
    const Value* at = &study;
    for (std::size_t from = 0, to = 0; at && to != std::string::npos; from = to + 1) {
      to = key.find('.', from);
      at = at->find(key.substr(from, to - from));
    }
    fixed.push_back(at ? canonical(to_text(at->label())) : "\n");
  }
  std::map<std::vector<std::string>, std::vector<std::size_t>> cells;
  for (std::size_t cell = 0; cell < results.cells.size(); ++cell) {
    std::vector<std::string> labels = fixed;
    for (std::size_t k = 0; k < results.swept_keys.size(); ++k) {
      const auto place = std::ranges::find_if(
          table.keys, [&](const std::string& key) { return same_name(key, results.swept_keys[k]); });
      if (place != table.keys.end())
        labels[place - table.keys.begin()] = canonical(to_text(results.cells[cell].labels[k]));
    }
    cells[labels].push_back(cell);
  }
  return cells;
}

/// `rows` is sorted by norm.
std::vector<const Row*> at_stored_theta(const std::vector<const Row*>& rows, const StoredRow& stored, bool has_points) {
  std::vector<const Row*> found;
  if (const double norm = stored.row.norm; !std::isnan(norm)) {
    const auto within = [&](double reach) {
      return std::vector(std::ranges::lower_bound(rows, norm - reach, {}, &Row::norm),
                         std::ranges::upper_bound(rows, norm + reach, {}, &Row::norm));
    };
    found = within(1e-8 * norm);
    if (found.empty()) found = within(stored.norm_rounding);
  } else {
    std::ranges::copy_if(rows, std::back_inserter(found),
                         [&](const Row* row) { return !has_points || row->point == stored.row.point; });
  }
  return found;
}

}  // namespace

StoredTable::StoredTable(const std::filesystem::path& file) : name(file.string()) {
  const Sheet sheet(name, read_text(file, kMaxDataBytes));
  const NamedColumns columns(sheet, "value");
  std::ranges::copy_if(columns.names(), std::back_inserter(keys),
                       [](const std::string& column) { return column.find('.') != std::string::npos; });
  std::map<std::string, std::optional<std::size_t>> places;
  for (const std::string& column : concatenated(
           keys, {"point", "norm", "estimator", "loss", "measure", "value", "se", "replications", "method", "df"}))
    places[column] = columns.find(column);
  has_points = places["point"].has_value();
  const bool typed = !places["replications"];
  for (const std::size_t r : columns.rows()) {
    const auto text = [&](const std::string& column) {
      return places[column] ? sheet.cell(r, *places[column]) : std::string_view();
    };
    const auto number = [&](const std::string& column, double fallback) {
      return places[column] ? sheet.number(r, *places[column], column, column != "value" && column != "df") : fallback;
    };
    const std::string measure(places["measure"] ? text("measure") : "risk");
    const auto* known = std::ranges::find(kMeasureNames, measure);
    if (known == kMeasureNames.end())
      sheet.refuse(r, *places["measure"], "measure",
                   "is not a measure" + suggestion(measure, {kMeasureNames.begin(), kMeasureNames.end()}));
    const bool undefined = !typed && is_missing(text("value"));  // R and pandas write NaN as NA or a blank
    StoredRow stored{{{undefined ? kNaN : number("value", 0), number("se", 0), number("df", kInfinity),
                       static_cast<std::int64_t>(std::clamp(number("replications", 0), 0.0, 1e18))},
                      0,
                      static_cast<std::int64_t>(std::clamp(number("point", 0), 0.0, 1e18)) - 1,
                      number("norm", kNaN),
                      canonical(text("estimator")),
                      canonical(text("loss")),
                      static_cast<Measure>(known - kMeasureNames.begin()),
                      std::string(text("method"))},
                     sheet.line(r)};
    if (stored.row.se < 0) sheet.refuse(r, *places["se"], "se", "a standard error cannot be negative");
    if (!places["se"]) stored.value_rounding = printed_rounding(text("value"));
    if (typed && places["norm"]) stored.norm_rounding = printed_rounding(text("norm"));
    for (const std::string& key : keys) stored.labels.push_back(canonical(text(key)));
    rows.push_back(std::move(stored));
  }
}

std::vector<std::vector<const Row*>> candidates_for(const StoredTable& table, const Results& results) {
  const auto cells = cells_by_label(table, results);
  // Each series stands under its full name, and under those that leave out the rule or the loss.
  std::map<std::tuple<std::size_t, std::string, std::string, Measure>, std::vector<const Series*>> by_name;
  std::vector<std::vector<Series>> all = series_by_cell(results);
  for (std::vector<Series>& of_cell : all) {
    for (Series& series : of_cell) {
      std::ranges::stable_sort(series.rows, {}, &Row::norm);
      for (const std::string& rule : {canonical(series.rule), std::string()}) {
        for (const std::string& loss : {canonical(series.loss), std::string()})
          by_name[{series.cell, rule, loss, series.measure}].push_back(&series);
      }
    }
  }
  std::vector<std::vector<const Row*>> candidates(table.rows.size());
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    const StoredRow& stored = table.rows[i];
    const auto needs = [&](const std::string& what) {
      throw InputError(fmt::format("{}:{}: the row could be any of several of the study's; the table needs {}",
                                   table.name, stored.line, what));
    };
    const auto cell = cells.find(stored.labels);
    if (cell == cells.end()) continue;
    if (cell->second.size() > 1) needs("a column for each swept key: " + joined(results.swept_keys, ", "));
    const auto series = by_name.find({cell->second.front(), stored.row.rule, stored.row.loss, stored.row.measure});
    if (series == by_name.end()) continue;
    if (series->second.size() > 1) needs("the columns `estimator` and `loss`");
    candidates[i] = at_stored_theta(series->second.front()->rows, stored, table.has_points);
    if (candidates[i].size() > 1 && !table.has_points)
      needs(std::isnan(stored.row.norm) ? "the column `norm` or `point`" : "the column `point`");
  }
  return candidates;
}

}  // namespace riskcurve
