#pragma once

#include "core/engine/engine.hpp"
#include "simulators/study/parallel.hpp"
#include "simulators/study/study.hpp"

namespace riskcurve {

/// Runs a study in two steps, so that bad input is refused before any work is done or any file is touched.
class Runner {
 public:
  /// Checks every cell.
  explicit Runner(const Study& study);

  /// All but the rows.
  const Results& outline() const { return outline_; }
  /// `control.advanced` gets fractions of the whole study.
  Results run(const RunControl& control = {}) const;

 private:
  const Study& study_;
  Results outline_;
  std::vector<std::unique_ptr<PlannedCell>> planned_;  // null where a cell is too large to keep, and is bound again
};

}  // namespace riskcurve
