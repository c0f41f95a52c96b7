#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace riskcurve {

/// One cell of a table that we write.
using Field = std::variant<std::monostate, bool, std::int64_t, double, std::string>;

/// A column that makes its values on demand.
struct Column {
  /// Writes the values of the rows from `first` on. It is called from many threads.
  template <class T>
  using Source = std::function<void(std::size_t first, std::span<T> out)>;

  std::string name;
  Source<double> numbers;       // null unless it holds doubles
  Source<std::int64_t> wholes;  // otherwise its values, or their places in `levels` if there are any
  std::vector<Field> levels;

  /// From a function of the row.
  template <class Value>
  static Column of(std::string name, Value value, std::vector<Field> levels = {}) {
    const auto source = [value]<class T>(std::size_t first, std::span<T> out) {
      for (T& entry : out) entry = static_cast<T>(value(first++));
    };
    if constexpr (std::is_floating_point_v<decltype(value(0))>) {
      return {std::move(name), source};
    } else {
      return {std::move(name), nullptr, source, std::move(levels)};
    }
  }
};

/// A table. It becomes a CSV file or a pandas DataFrame.
struct Frame {
  std::vector<Column> columns;
  std::size_t size = 0;

  static Frame of(const std::vector<std::string>& names, const std::vector<std::vector<Field>>& rows);
};

/// A column for each name, in which a row has the labels of its group.
std::vector<Column> label_columns(const std::vector<std::string>& names, const std::vector<std::vector<Field>>& labels,
                                  const Column::Source<std::int64_t>& groups);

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
