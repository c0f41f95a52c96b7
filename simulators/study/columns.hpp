#pragma once

#include "core/numerics/block.hpp"
#include "simulators/study/sheet.hpp"

namespace riskcurve {

/// A sheet's columns by their names. The header is the first row that has `anchor`, so titles may stand above it.
class NamedColumns {
 public:
  NamedColumns(const Sheet& sheet, const std::string& anchor);

  std::optional<std::size_t> find(const std::string& name) const;
  /// Refuses a name that is missing or repeated.
  std::size_t require(const std::string& name) const;
  std::vector<std::string> names() const;
  /// The sheet's rows below the header.
  const std::vector<std::size_t>& rows() const { return rows_; }

 private:
  const Sheet& sheet_;
  std::vector<std::string_view> header_;
  std::size_t header_row_ = 0;
  std::vector<std::size_t> rows_;
};

/// All of a sheet's numbers, without its title, header and row names.
struct NumberBlock {
  Matrix values;
  std::size_t first_row = 0, first_column = 0;  // in the sheet
  std::vector<std::string> column_names, row_names;

  /// `expected_rows` tells a header of column numbers, as pandas writes one, from data.
  NumberBlock(const Sheet& sheet, std::optional<Index> expected_rows);
  NumberBlock() = default;
  bool is_vector() const { return values.rows() == 1 || values.cols() == 1; }
  /// For a message about the wrong shape.
  std::string shape(const Sheet& sheet) const;
};

/// Apart from case, and spaces around the first.
bool same_name(std::string_view a, std::string_view b);

/// Whether a cell is blank, or says that its value is missing.
bool is_missing(std::string_view cell);

}  // namespace riskcurve
