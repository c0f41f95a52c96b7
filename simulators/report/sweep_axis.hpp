#pragma once

#include <optional>

#include "simulators/study/frame.hpp"

namespace riskcurve {

/// How a sweep is drawn when each cell gives one number: one key along x, and a panel for each value of the rest.
struct SweepAxis {
  std::string label;
  bool numeric = false;  // if not, x is the cell's number and there is one panel
  std::vector<double> x;
  std::vector<std::string> panel;

  SweepAxis(const std::vector<std::string>& keys, const std::vector<std::vector<Field>>& labels);
};

}  // namespace riskcurve
