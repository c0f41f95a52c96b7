#pragma once

#include <deque>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace riskcurve {

/// A number as C writes it, with `inf` and `nan`.
std::optional<double> parse_number(std::string_view text);

/// The cells of a delimited file, as Excel, R and pandas save one. It finds the separator (comma, semicolon, tab or
/// spaces) and the decimal mark, and leaves out blank rows and `#` comments.
class Sheet {
 public:
  Sheet(std::string name, std::string text);
  Sheet(const Sheet&) = delete;  // the cells point into the text
  Sheet& operator=(const Sheet&) = delete;

  const std::string& name() const { return name_; }
  const std::string& text() const { return text_; }
  std::size_t rows() const { return lines_.size(); }
  /// Without the empty cells at its end.
  std::span<const std::string_view> row(std::size_t r) const {
    return {cells_.data() + starts_[r], cells_.data() + starts_[r + 1]};
  }
  std::string_view cell(std::size_t r, std::size_t c) const {
    return c < row(r).size() ? row(r)[c] : std::string_view();
  }
  /// The commonest number of cells in a row.
  std::size_t width() const { return width_; }
  std::size_t line(std::size_t r) const { return lines_[r]; }

  /// Reads either decimal mark.
  static std::optional<double> any_number(std::string_view cell);
  /// Refuses a cell that is blank or no number, or whose decimal mark is in doubt. `column_name` is for the message.
  double number(std::size_t r, std::size_t c, std::string_view column_name = {}, bool finite = true) const;
  [[noreturn]] void refuse(std::size_t r, std::size_t c, std::string_view column_name, const std::string& reason) const;

 private:
  /// Returns false if a quote is never closed.
  bool split(std::string_view text, char separator, std::size_t most_rows);
  std::string_view next_cell(std::string_view& rest, char separator, std::size_t& line, bool& closed);
  void survey_decimal_marks();

  std::string name_, text_;
  std::deque<std::string> unescaped_;
  std::vector<std::string_view> cells_;
  std::vector<std::size_t> starts_, lines_;
  std::size_t width_ = 0;
  char separator_ = ',';
  bool sure_comma_ = false, sure_point_ = false;  // whether some number's mark cannot be a thousands separator
};

/// Half a unit in the last digit that a number was printed with.
double printed_rounding(std::string_view text);

}  // namespace riskcurve
