#pragma once

#include <string>

#include "core/engine/row.hpp"

namespace riskcurve {

/// The number of standard errors that `count` two-sided t statistics all stay within, but for a chance of `level`.
/// It is Bonferroni's, so it holds however they are correlated.
double critical_value(double level, std::size_t count, double df);

/// What events too rare to have been drawn could add to a mean, if each is worth about `size`. No se shows them.
double unseen_events(double size, const Row& row);

/// "2.0013 ± 0.0042": the value to the second digit of its se. An se that is mere rounding is left out.
std::string rounded(const Estimate& estimate);

/// "‖θ‖ = 2.5", "point 3" or "the prior".
std::string place_of(const Row& row, const std::string& theta_form);

}  // namespace riskcurve
