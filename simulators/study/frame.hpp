#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <variant>
#include <vector>

namespace riskcurve {

/// One cell of a table that we write.
using Field = std::variant<std::monostate, bool, std::int64_t, double, std::string>;

/// A table that makes its rows on demand. It becomes a CSV file or a pandas DataFrame.
struct Frame {
  std::vector<std::string> columns;
  std::size_t size = 0;
  std::function<std::vector<Field>(std::size_t)> row;

  static Frame of(std::vector<std::string> columns, std::vector<std::vector<Field>> rows);
};

/// Numbers are written with the fewest digits that read back to the same double.
std::string to_text(const Field& field);

/// Text that a spreadsheet would take for a formula gets a leading apostrophe.
std::string to_csv(const Frame& frame);

/// Undoes that apostrophe.
std::string_view without_guard(std::string_view text);

template <class T>
std::vector<T> concatenated(std::vector<T> first, const std::vector<T>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace riskcurve
