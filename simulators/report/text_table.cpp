#include "simulators/report/text_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "simulators/analysis/significance.hpp"
#include "simulators/report/escape.hpp"
#include "simulators/study/parallel.hpp"
#include "simulators/study/sweep.hpp"
#include "simulators/study/text.hpp"

namespace riskcurve {
namespace {

TextTable table_of(const Results& results, const std::vector<const Series*>& columns, std::size_t most_points) {
  const Series& first = *columns.front();
  const CellFacts& cell = results.cells[first.cell];
  const std::size_t points = first.rows.size(),
                    step = (points + most_points - 3) / (most_points - 1) + (points == 1 ? 1 : 0);
  const std::string measure = first.measure == Measure::difference
                                  ? "difference from " + joined(cell.baselines, " and ")
                                  : std::string(name_of(first.measure));
  TextTable table{fmt::format("{}, loss {}{}{}", measure, first.loss, cell.labels.empty() ? "" : ", ",
                              describe_cell(results.swept_keys, cell.labels)),
                  {{cell.theta_form == "ray" ? "‖θ‖" : "point"}}};
  for (const Series* series : columns) table.rows[0].push_back(series->rule);
  for (std::size_t i = 0; i < points; ++i) {
    if (i % step != 0 && i + 1 != points) continue;
    auto& row = table.rows.emplace_back(1, cell.theta_form == "ray"
                                               ? fmt::format("{:.6g}", first.rows[i]->norm)
                                               : (cell.theta_form == "prior" ? "prior" : std::to_string(i + 1)));
    for (const Series* series : columns) row.push_back(rounded(*series->rows[i]));
  }
  if (step > 1) table.caption += fmt::format(" ({} of {} points)", table.rows.size() - 1, points);
  return table;
}

/// By loss, in order of appearance, and measure.
auto by_table(const std::vector<Series>& of_cell) {
  std::map<std::string_view, std::size_t> losses;
  std::map<std::pair<std::size_t, Measure>, std::vector<const Series*>> groups;
  for (const Series& series : of_cell)
    groups[{losses.try_emplace(series.loss, losses.size()).first->second, series.measure}].push_back(&series);
  return groups;
}

std::string line_of(const std::vector<std::string>& cells, const std::function<std::string(const std::string&)>& escape,
                    const std::string& start, const std::string& between, const std::string& end) {
  std::vector<std::string> escaped;
  std::ranges::transform(cells, std::back_inserter(escaped), escape);
  return start + joined(escaped, between) + end + "\n";
}

}  // namespace

TextTables text_tables(const Results& results, std::size_t most_tables, std::size_t most_points) {
  std::vector<std::size_t> counts(results.cells.size());
  for_each_index(counts.size(),
                 [&](std::size_t cell) { counts[cell] = by_table(series_of_cell(results, cell)).size(); });
  TextTables result;
  for (std::size_t cell = 0; cell < counts.size() && result.tables.size() < most_tables; ++cell) {
    const std::vector<Series> of_cell = series_of_cell(results, cell);
    for (const auto& [key, columns] : by_table(of_cell)) {
      if (result.tables.size() < most_tables) result.tables.push_back(table_of(results, columns, most_points));
    }
  }
  result.left_out = std::reduce(counts.begin(), counts.end()) - result.tables.size();
  return result;
}

std::string to_plain(const TextTable& table) {
  constexpr std::size_t kLineWidth = 118;
  std::vector<std::size_t> widths(table.rows.front().size());
  for (const auto& row : table.rows) {
    for (std::size_t c = 0; c < row.size(); ++c) widths[c] = std::max(widths[c], display_width(row[c]) + 3);
  }
  std::string out = table.caption + "\n";
  for (std::size_t first = 1, last = 1; first < widths.size(); first = last) {  // columns that do not fit go below
    for (std::size_t used = widths[0]; last < widths.size() && (last == first || used + widths[last] <= kLineWidth);
         ++last)
      used += widths[last];
    for (const auto& row : table.rows) {
      for (std::size_t c = 0; c < last; c = std::max(c + 1, first))
        out += std::string(widths[c] - display_width(row[c]), ' ') + row[c];
      out += '\n';
    }
  }
  return out;
}

std::string to_markdown(const TextTable& table) {
  std::string out = "**" + markdown_text(table.caption) + "**\n\n";
  for (const auto& row : table.rows) {
    out += line_of(row, markdown_text, "| ", " | ", " |");
    if (&row == &table.rows.front())
      out += line_of(
          row, [](const std::string&) { return "---:"; }, "| ", " | ", " |");
  }
  return out;
}

std::string to_latex(const TextTable& table) {
  const auto cell = [](const std::string& text) {
    return text.starts_with('-') ? "$-$" + latex_text(text.substr(1)) : latex_text(text);
  };
  std::string out = fmt::format("\\begin{{table}}\n\\centering\n\\caption{{{}}}\n\\begin{{tabular}}{{{}}}\n\\toprule\n",
                                latex_text(table.caption), std::string(table.rows.front().size(), 'r'));
  for (const auto& row : table.rows)
    out += line_of(row, cell, "", " & ", &row == &table.rows.front() ? " \\\\\n\\midrule" : " \\\\");
  return out + "\\bottomrule\n\\end{tabular}\n\\end{table}\n";
}

std::string to_html(const TextTable& table) {
  std::string out = "<table>\n" + line_of(table.rows.front(), html_text, "<tr><th>", "</th><th>", "</th></tr>");
  for (std::size_t r = 1; r < table.rows.size(); ++r)
    out += line_of(table.rows[r], html_text, "<tr><td>", "</td><td>", "</td></tr>");
  return out + "</table>\n";
}

}  // namespace riskcurve
