#include "simulators/study/frame.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "simulators/study/parallel.hpp"
#include "simulators/study/sheet.hpp"
#include "simulators/study/text.hpp"

namespace riskcurve {
namespace {

bool looks_like_formula(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n'");
  return first != std::string_view::npos && std::string_view("=+-@").find(text[first]) != std::string_view::npos;
}

std::string csv_cell(const Field& field) {
  const auto* text = std::get_if<std::string>(&field);
  if (!text) return to_text(field);
  const std::string guard = looks_like_formula(*text) && !parse_number(*text) ? "'" : "";
  // A spreadsheet in another locale splits at ; or tab, which could start a cell in the middle of this one.
  const bool quote = text->find_first_of(",;\t\"\r\n") != std::string::npos || text->starts_with(' ') ||
                     text->ends_with(' ') || text->starts_with('#');
  return quote ? '"' + guard + replaced(*text, "\"", "\"\"") + '"' : guard + *text;
}

void append_number(fmt::memory_buffer& out, double number) {
  fmt::format_to(fmt::appender(out), FMT_COMPILE("{}"), std::isnan(number) ? std::abs(number) : number + 0.0);
}

/// `cells` has each column's levels, as they are written.
std::string csv_rows(const Frame& frame, const std::vector<std::vector<std::string>>& cells, std::size_t first,
                     std::size_t count) {
  std::vector<double> numbers(count * cells.size());
  std::vector<std::int64_t> wholes(numbers.size());
  for (std::size_t at = 0; const Column& column : frame.columns) {
    column.numbers ? column.numbers(first, {numbers.data() + at, count})
                   : column.wholes(first, {wholes.data() + at, count});
    at += count;
  }
  fmt::memory_buffer out;
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t c = 0, at = i; c < cells.size(); ++c, at += count) {
      if (frame.columns[c].numbers) {
        append_number(out, numbers[at]);
      } else if (cells[c].empty()) {
        fmt::format_to(fmt::appender(out), FMT_COMPILE("{}"), wholes[at]);
      } else {
        out.append(cells[c][wholes[at]]);
      }
      out.push_back(c + 1 < cells.size() ? ',' : '\n');
    }
  }
  return fmt::to_string(out);
}

}  // namespace

std::vector<Column> label_columns(const std::vector<std::string>& names, const std::vector<std::vector<Field>>& labels,
                                  const Column::Source<std::int64_t>& groups) {
  std::vector<Column> columns;
  for (std::size_t c = 0; c < names.size(); ++c) {
    Column& column = columns.emplace_back(Column{names[c], nullptr, groups});
    for (const std::vector<Field>& of_group : labels) column.levels.push_back(of_group[c]);
  }
  return columns;
}

Frame Frame::of(const std::vector<std::string>& names, const std::vector<std::vector<Field>>& rows) {
  return {label_columns(names, rows, Column::of("", [](std::size_t i) { return i; }).wholes), rows.size()};
}

std::string to_text(const Field& field) {
  if (const auto* text = std::get_if<std::string>(&field)) return *text;
  if (const auto* flag = std::get_if<bool>(&field)) return *flag ? "true" : "false";
  if (const auto* whole = std::get_if<std::int64_t>(&field)) return std::to_string(*whole);
  fmt::memory_buffer out;
  if (const auto* number = std::get_if<double>(&field)) append_number(out, *number);
  return fmt::to_string(out);
}

std::string to_csv(const Frame& frame) {
  constexpr std::size_t kRowsInPart = 512;
  std::vector<std::string> names, parts(2 + frame.size / kRowsInPart);
  std::vector<std::vector<std::string>> cells;
  for (const Column& column : frame.columns) {
    names.push_back(csv_cell(column.name));
    std::ranges::transform(column.levels, std::back_inserter(cells.emplace_back()), csv_cell);
  }
  parts.front() = joined(names, ",") + '\n';
  for_each_index(parts.size() - 1, [&](std::size_t part) {
    const std::size_t first = part * kRowsInPart;
    parts[part + 1] = csv_rows(frame, cells, first, std::min(kRowsInPart, frame.size - first));
  });
  return joined(parts, "");
}

std::string_view without_guard(std::string_view text) {
  return text.starts_with('\'') && looks_like_formula(text) ? text.substr(1) : text;
}

}  // namespace riskcurve
