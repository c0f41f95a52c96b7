#pragma once

#include "simulators/analysis/compare.hpp"
#include "simulators/report/gnuplot.hpp"

namespace riskcurve {

/// report.html: one file that needs no other, and runs no script.
std::string report_page(const Results& results, const std::vector<Comparison>& comparisons,
                        const std::vector<Figure>& figures, const std::optional<Drawings>& drawings);

}  // namespace riskcurve
