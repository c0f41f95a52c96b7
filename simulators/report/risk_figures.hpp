#pragma once

#include "simulators/analysis/compare.hpp"
#include "simulators/report/figure.hpp"

namespace riskcurve {

/// For each loss: the risks, the differences from the baseline, and SURE beside the risk, where the run has them.
std::vector<Figure> risk_figures(const Results& results, const std::vector<Comparison>& comparisons);

}  // namespace riskcurve
