#pragma once

#include "simulators/study/results.hpp"
#include "simulators/study/value.hpp"

namespace riskcurve {

/// A row of a table that a user keeps. What the table does not say is empty, or NaN.
struct StoredRow {
  Row row;
  std::size_t line;
  std::vector<std::string> labels;
  double value_rounding = 0, norm_rounding = 0;
};

/// A risk table, whole or in part, as riskcurve wrote it or as it was typed from a paper. It needs only `value`.
struct StoredTable {
  std::string name;
  std::vector<std::string> keys;  // the columns that are dotted keys of the study
  bool has_points = false;
  std::vector<StoredRow> rows;

  explicit StoredTable(const std::filesystem::path& file);
};

/// For each stored row, the rows of `results` that it could mean: none if the study no longer gives it, and several if
/// they differ only in a θ of the same norm. Throws InputError if the table lacks a column that it needs.
std::vector<std::vector<const Row*>> candidates_for(const StoredTable& table, const Results& results);

}  // namespace riskcurve
