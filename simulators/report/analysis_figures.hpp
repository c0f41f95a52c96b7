#pragma once

#include "simulators/analysis/estimate.hpp"
#include "simulators/analysis/minimax.hpp"
#include "simulators/analysis/walk.hpp"
#include "simulators/report/figure.hpp"

namespace riskcurve {

/// `min_gap` against the swept key.
std::vector<Figure> minimax_figures(const Study& study, const std::vector<MinimaxFinding>& findings);

/// The posterior loss and SURE along each ray, and how a posterior mean's shrinkage fades.
std::vector<Figure> walk_figures(const Study& study, const Walk& walk, const std::vector<Estimates>& estimates);

}  // namespace riskcurve
