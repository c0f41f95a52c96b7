#pragma once

#include <mutex>

#include "core/engine/engine.hpp"
#include "simulators/study/parallel.hpp"
#include "simulators/study/study.hpp"

namespace riskcurve {

/// Runs a study in two steps, so that bad input is refused before any work is done or any file is touched.
class Runner {
 public:
  /// Checks every cell.
  explicit Runner(const Study& study);

  /// A hash of all that the numbers depend on.
  const std::string& identity() const { return outline_.identity; }
  /// `control.advanced` gets fractions of the whole study.
  Results run(const RunControl& control = {}) const;

 private:
  /// It is bound again if it was not kept.
  std::unique_ptr<PlannedCell> take(std::size_t cell) const;
  const Study& study_;
  Results outline_;  // without its source, cells and rows
  std::vector<CellFacts> cells_;
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<PlannedCell>> planned_;  // null once run, or if too large to keep
};

}  // namespace riskcurve
