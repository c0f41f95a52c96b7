#pragma once

#include "simulators/study/results.hpp"

namespace riskcurve {

/// For each rule and loss with `sure_bias` rows, a sentence on whether SURE is biased, allowing for the number of
/// points.
std::vector<std::string> sure_verdicts(const Results& results);

/// What the reader of the table must know: standard errors that cannot be trusted, and tolerances that were not met.
std::vector<std::string> warnings(const Results& results);

}  // namespace riskcurve
