#include "simulators/study/columns.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/numerics/errors.hpp"
#include "core/numerics/panels.hpp"
#include "simulators/study/text.hpp"

namespace riskcurve {
namespace {

bool is_word(std::string_view cell) { return !is_missing(cell) && !Sheet::any_number(cell); }

/// Whether the cells from `first` on are 0, 1, 2, …, or 1, 2, 3, …
bool counts_up(std::span<const std::string_view> cells, std::size_t first, std::size_t from) {
  for (std::size_t c = first; c < cells.size(); ++c) {
    if (cells[c] != std::to_string(c - first + from)) return false;
  }
  return true;
}

/// A title or a header.
bool is_heading(const Sheet& sheet, std::size_t r) {
  const auto cells = sheet.row(r);
  const bool words = std::ranges::any_of(cells, is_word),
             numbers =
                 std::ranges::any_of(cells, [](std::string_view cell) { return Sheet::any_number(cell).has_value(); });
  if (words && (!numbers || (is_word(cells[0]) && cells.size() + 1 < sheet.width()))) return true;
  // pandas and R leave the corner blank above the row names.
  return cells[0].empty() && r + 1 < sheet.rows() && !sheet.cell(r + 1, 0).empty() &&
         (counts_up(cells, 1, 0) || (cells.size() > 2 && counts_up(cells, 1, 1)));
}

/// A spreadsheet's last line of sums would otherwise be taken for data.
void refuse_total(const Sheet& sheet) {
  const std::size_t last = sheet.rows() - 1;
  const auto is_first_cell = [&](const char* word) { return same_name(sheet.cell(last, 0), word); };
  if (last > 2 && std::ranges::any_of(std::array{"total", "totals", "total:", "grand total", "sum"}, is_first_cell)) {
    sheet.refuse(last, 0, {}, "this looks like a row of totals; remove it, or rename it if it is data");
  }
}

}  // namespace

bool same_name(std::string_view a, std::string_view b) {
  while (a.starts_with(' ')) a.remove_prefix(1);
  while (a.ends_with(' ')) a.remove_suffix(1);
  return std::ranges::equal(a, b, [](unsigned char x, unsigned char y) { return std::tolower(x) == std::tolower(y); });
}

bool is_missing(std::string_view cell) {
  return std::ranges::any_of(std::array{"", "NA", "N/A", "#N/A", "NaN", "NULL", "None", "."},
                             [&](const char* word) { return same_name(cell, word); });
}

NamedColumns::NamedColumns(const Sheet& sheet, const std::string& anchor) : sheet_(sheet) {
  const auto has_anchor = [&](std::size_t r) {
    // A title may consist of a column's name.
    return (sheet.row(r).size() > 1 || sheet.width() == 1) &&
           std::ranges::any_of(sheet.row(r), [&](std::string_view cell) { return same_name(cell, anchor); });
  };
  while (header_row_ < sheet.rows() && !has_anchor(header_row_)) ++header_row_;
  if (header_row_ == sheet.rows()) {
    for (header_row_ = 0; header_row_ + 1 < sheet.rows() && sheet.row(header_row_).size() < sheet.width();)
      ++header_row_;
  }
  header_.assign(sheet.row(header_row_).begin(), sheet.row(header_row_).end());
  for (std::size_t r = header_row_ + 1; r < sheet.rows(); ++r) rows_.push_back(r);
  require(anchor);
  refuse_total(sheet);
  if (rows_.empty()) throw InputError(fmt::format("{}: there are no rows below the header", sheet.name()));
  // R's write.table has no header cell above the row names, which are 1, 2, 3, …
  const auto is_numbered = [&](std::size_t r) {
    return sheet.row(r).size() == header_.size() + 1 && sheet.cell(r, 0) == std::to_string(r - header_row_);
  };
  if (std::ranges::all_of(rows_, is_numbered)) header_.insert(header_.begin(), "");
  for (const std::size_t r : rows_) {
    if (sheet.row(r).size() > header_.size()) {
      sheet.refuse(
          r, header_.size(), {},
          fmt::format("the header has only {} columns; is there a decimal comma, or a comma in a name without quotes?",
                      header_.size()));
    }
  }
}

std::optional<std::size_t> NamedColumns::find(const std::string& name) const {
  const bool exact = std::ranges::count(header_, name) > 0;
  std::optional<std::size_t> found;
  for (std::size_t c = 0; c < header_.size(); ++c) {
    if (exact ? header_[c] != name : !same_name(header_[c], name)) continue;
    if (found) sheet_.refuse(header_row_, c, name, "two columns have this name");
    found = c;
  }
  return found;
}

std::size_t NamedColumns::require(const std::string& name) const {
  if (const auto found = find(name)) return *found;
  throw InputError(fmt::format("{}:{}: there is no column `{}`{}", sheet_.name(), sheet_.line(header_row_), name,
                               suggestion(name, names())));
}

std::vector<std::string> NamedColumns::names() const { return {header_.begin(), header_.end()}; }

NumberBlock::NumberBlock(const Sheet& sheet, std::optional<Index> expected_rows) {
  refuse_total(sheet);
  while (first_row < sheet.rows() && is_heading(sheet, first_row)) ++first_row;
  if (first_row == sheet.rows()) throw InputError(fmt::format("{}: there are no numbers in the file", sheet.name()));
  if (const auto first = sheet.row(first_row); counts_up(first, 0, 0) && first_row + 1 < sheet.rows() &&
                                               (first_row == 0 || sheet.row(first_row - 1).size() < first.size())) {
    const auto count = static_cast<Index>(sheet.rows() - first_row);
    if (expected_rows == count - 1 ||
        (expected_rows == static_cast<Index>(first.size()) && count == 2 && first.size() > 2)) {
      ++first_row;
    } else if (expected_rows != count && first.size() > 1) {
      sheet.refuse(first_row, 0, {},
                   "the row 0, 1, … may be a header, as pandas writes one, or data; remove it, name the columns, or "
                   "write 0.0 if it is data");
    }
  }
  const auto all_rows = [&](auto holds) {
    for (std::size_t r = first_row; r < sheet.rows(); ++r) {
      if (!holds(r)) return false;
    }
    return true;
  };
  std::size_t width = 0;
  for (std::size_t r = first_row; r < sheet.rows(); ++r) width = std::max(width, sheet.row(r).size());
  while (all_rows([&](std::size_t r) { return sheet.cell(r, first_column).empty(); })) ++first_column;
  const bool has_header = first_row > 0 && sheet.row(first_row - 1).size() >= std::max(width, first_column + 2) -
                                                                                  (width > 2 ? 1 : 0) -
                                                                                  (width == first_column + 1 ? 1 : 0);
  const bool full_header = has_header && sheet.row(first_row - 1).size() >= width;
  const bool blank_corner = full_header && (sheet.cell(first_row - 1, first_column).empty() ||
                                            sheet.cell(first_row - 1, first_column) == "Unnamed: 0");
  const bool numbered = has_header && !full_header &&
                        all_rows([&](std::size_t r) { return sheet.cell(r, 0) == std::to_string(r - first_row + 1); });
  // One row that starts with a word may as well be a mistyped number, unless a header says otherwise.
  const bool named = (has_header || first_row + 1 < sheet.rows()) &&
                     all_rows([&](std::size_t r) { return is_word(sheet.cell(r, first_column)); });
  if (width > first_column + 1 && (blank_corner || numbered || named)) {
    for (std::size_t r = first_row; r < sheet.rows() && named; ++r) row_names.emplace_back(sheet.cell(r, first_column));
    ++first_column;
  }
  for (std::size_t c = first_column; c < width && full_header; ++c)
    column_names.emplace_back(sheet.cell(first_row - 1, c));
  for (std::size_t r = first_row; r < sheet.rows(); ++r) {  // before the memory is asked for
    if (const std::size_t size = sheet.row(r).size(); size < width) {
      sheet.refuse(
          r, size, {},
          fmt::format("the cell is blank, or another row has too many: this one has {} cells, and the longest has {}",
                      size, width));
    }
  }
  values.resize(static_cast<Index>(sheet.rows() - first_row), static_cast<Index>(width - first_column));
  for_each_task(
      values.rows(),
      [&](Index i) {
        for (Index j = 0; j < values.cols(); ++j)
          values(i, j) = sheet.number(first_row + i, first_column + j,
                                      full_header ? std::string_view(column_names[j]) : std::string_view());
      },
      padded(1 + 10'000 / values.cols()));
}

std::string NumberBlock::shape(const Sheet& sheet) const {
  const bool whole = values.cols() == 2 && (values.array() == values.array().floor()).all();
  return fmt::format("{} has {} rows of {} numbers{}", sheet.name(), values.rows(), values.cols(),
                     whole ? " (if it is one column with decimal commas, write decimal points)" : "");
}

}  // namespace riskcurve
