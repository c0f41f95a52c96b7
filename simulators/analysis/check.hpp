#pragma once

#include "simulators/analysis/stored_table.hpp"
#include "simulators/study/runner.hpp"

namespace riskcurve {

/// How one stored row fared.
struct CheckedRow {
  enum class Status { unchanged, moved, missing, untestable };

  StoredRow stored;
  Status status = Status::missing;
  Row fresh;
  double standard_errors = 0;  // of the two together, between the values
  double detectable = 0;       // the least change that would count
};

struct CheckResult {
  std::string table;
  std::vector<std::string> keys;
  std::vector<CheckedRow> rows;  // none after an update
  bool identical = false;

  std::size_t count(CheckedRow::Status status) const;
  bool passed() const { return count(CheckedRow::Status::moved) + count(CheckedRow::Status::missing) == 0; }
  std::string text() const;
  Frame frame() const;
};

/// Tests each stored row against the fresh one, allowing for both errors and for the number of rows.
CheckResult check(const Results& results, const StoredTable& table, bool identical = false);

struct CheckOptions {
  bool identical = false;
  /// Write the table afresh first. A file that is no risk table is refused, and never replaced.
  bool update = false;
};

/// Runs the study, once it and the table have been read without fault.
CheckResult check(const Study& study, const std::filesystem::path& file, const CheckOptions& options,
                  const RunControl& control = {});

}  // namespace riskcurve
