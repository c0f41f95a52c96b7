#include "simulators/study/sheet.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <utility>

#include "core/numerics/errors.hpp"
#include "simulators/study/text.hpp"

namespace riskcurve {
namespace {

constexpr std::size_t kNone = std::string_view::npos;

std::string_view trimmed(std::string_view text) {
  const auto is_graphic = [](char c) { return c > ' ' && c < 0x7f; };
  if (text.empty() || (is_graphic(text.front()) && is_graphic(text.back()))) return text;
  for (std::size_t before = kNone; text.size() != before;) {
    before = text.size();
    for (const std::string_view space : {" ", "\t", "\u00a0"}) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

/// Like 1,234 or 12.345.
bool could_be_thousands(std::string_view cell, char mark) {
  const std::size_t at = cell.find(mark), first = cell.find_first_of("0123456789");
  return at != kNone && first < at && at - first <= 3 && cell[first] != '0' && cell.size() - at == 4 &&
         cell.find_first_of("eE") == kNone;
}

}  // namespace

std::optional<double> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

double printed_rounding(std::string_view text) {
  const std::size_t exponent = std::min(text.find_first_of("eE"), text.size()), mark = text.find_first_of(".,");
  const double decimals = mark < exponent ? static_cast<double>(exponent - mark - 1) : 0;
  return 0.5 *
         std::pow(10, (exponent < text.size() ? parse_number(text.substr(exponent + 1)).value_or(0) : 0) - decimals);
}

Sheet::Sheet(std::string name, std::string text) : name_(std::move(name)), text_(std::move(text)) {
  constexpr std::size_t kSampleRows = 200;
  if (text_.starts_with("sep=") && text_.size() > 4) {  // Excel's hint
    separator_ = text_[4];
  } else {
    // A comma can also be a decimal mark, and a space part of a name, so they come last.
    for (const char candidate : {'\t', ';', ',', ' '}) {
      if (!split(text_, candidate, kSampleRows) || width_ < 2 || rows() == 0) continue;
      // It has cut through a quoted cell of a comma-separated file.
      if (candidate != ',' &&
          std::ranges::any_of(cells_, [](std::string_view cell) { return cell.find(",\"") != kNone; }))
        continue;
      const auto last = row(rows() - 1);
      if (candidate == ' ' && std::count_if(last.begin(), last.end(), any_number) < 2) continue;
      separator_ = candidate;
      break;
    }
  }
  cells_.reserve(std::ranges::count_if(text_, [mark = separator_](char c) { return c == mark || c == '\n'; }) + 1);
  if (!split(text_, separator_, kNone))
    throw InputError(fmt::format("{}:{}: a quote is never closed", name_, lines_.back()));
  if (rows() == 0) throw InputError(fmt::format("{}: the file is empty", name_));
  survey_decimal_marks();
}

std::string_view Sheet::next_cell(std::string_view& rest, char separator, std::size_t& line, bool& closed) {
  rest.remove_prefix(std::min(rest.find_first_not_of(' '), rest.size()));
  const bool quoted = rest.starts_with('"');
  std::size_t after = 0;  // the closing quote
  if (quoted) {
    for (after = rest.find('"', 1); after != kNone && rest.substr(after).starts_with("\"\"");)
      after = rest.find('"', after + 2);
    closed = after != kNone;
    if (!closed) return std::exchange(rest, {});
    line += static_cast<std::size_t>(std::count(rest.begin(), rest.begin() + after, '\n'));
  }
  std::size_t end = after;
  while (end < rest.size() && rest[end] != separator && rest[end] != '\n' && rest[end] != '\r') ++end;
  std::string_view cell = trimmed(rest.substr(0, end));
  rest.remove_prefix(end);
  if (!quoted || cell.size() != after + 1) return cell;
  cell = cell.substr(1, after - 1);
  return cell.find('"') == kNone ? cell : unescaped_.emplace_back(replaced(cell, "\"\"", "\""));
}

bool Sheet::split(std::string_view text, char separator, std::size_t most_rows) {
  cells_.clear();
  lines_.clear();
  starts_.assign(1, 0);
  std::map<std::size_t, std::size_t> widths;
  bool closed = true;
  for (std::size_t line = 1; !text.empty() && rows() < most_rows; ++line) {
    const std::size_t first_line = line;
    // A spreadsheet's error, such as #N/A, is a cell and no comment.
    const bool comment =
        text.starts_with("# ") || text.starts_with("#\n") || text.starts_with("#\r") || text.starts_with("##");
    if (comment || (line == 1 && text.starts_with("sep="))) {
      text.remove_prefix(std::min(text.find_first_of("\r\n"), text.size()));
    } else {
      cells_.push_back(next_cell(text, separator, line, closed));
      while (text.starts_with(separator) && separator != '\n' && separator != '\r') {
        text.remove_prefix(1);
        cells_.push_back(next_cell(text, separator, line, closed));
      }
    }
    text.remove_prefix(std::min<std::size_t>(text.starts_with("\r\n") ? 2 : 1, text.size()));
    while (cells_.size() > starts_.back() && cells_.back().empty()) cells_.pop_back();
    if (cells_.size() == starts_.back()) continue;
    ++widths[cells_.size() - starts_.back()];
    starts_.push_back(cells_.size());
    lines_.push_back(first_line);
  }
  width_ = 0;
  for (std::size_t most = 0; const auto& [width, count] : widths) {
    if (count >= most) width_ = width;
    most = std::max(most, count);
  }
  // Title lines can outnumber the rows of a short table, and have one cell.
  if (width_ == 1 && rows() < 20) width_ = row(rows() - 1).size();
  return closed;
}

void Sheet::survey_decimal_marks() {
  const bool may_have_comma = separator_ != ',' || text_.find('"') != kNone;
  for (const std::string_view cell : cells_) {
    if (sure_point_ && (sure_comma_ || !may_have_comma)) break;
    for (const auto& [mark, sure] : {std::pair(',', &sure_comma_), std::pair('.', &sure_point_)}) {
      if (!*sure && cell.find(mark) != kNone && !could_be_thousands(cell, mark) && any_number(cell)) *sure = true;
    }
  }
  if (separator_ != ';' || sure_point_ || sure_comma_) return;
  sure_comma_ =
      std::ranges::any_of(cells_, [](std::string_view cell) { return cell.find(',') != kNone && any_number(cell); });
}

std::optional<double> Sheet::any_number(std::string_view cell) {
  if (const auto plain = parse_number(cell)) return plain;
  return cell.size() < 100 ? parse_number(replaced(replaced(trimmed(cell), "\u2212", "-"), ",", ".")) : std::nullopt;
}

double Sheet::number(std::size_t r, std::size_t c, std::string_view column_name, bool finite) const {
  const std::string_view text = cell(r, c);
  if (text.empty()) refuse(r, c, column_name, "the cell is blank");
  const auto value = any_number(text);
  if (!value || (finite && !(std::abs(*value) < 1e150))) {
    refuse(r, c, column_name,
           fmt::format("`{}` is not a {}number", text.size() < 80 ? text : "the cell", value ? "finite, usable " : ""));
  }
  if ((could_be_thousands(text, ',') && (!sure_comma_ || sure_point_)) ||
      (could_be_thousands(text, '.') && sure_comma_)) {
    refuse(r, c, column_name,
           fmt::format("`{}` is ambiguous: its mark may be decimal or may separate thousands; write numbers with one "
                       "decimal mark and no separator",
                       text));
  }
  return *value;
}

void Sheet::refuse(std::size_t r, std::size_t c, std::string_view column_name, const std::string& reason) const {
  throw InputError(fmt::format("{}:{}: row {}, column {}{}: {}", name_, lines_[r], lines_[r], c + 1,
                               column_name.empty() ? "" : fmt::format(" (`{}`)", column_name), reason));
}

}  // namespace riskcurve
