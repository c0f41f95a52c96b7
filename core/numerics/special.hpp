#pragma once

// Scalar special functions. Boost.Math is compiled here alone.

namespace riskcurve {

double normal_cdf(double z);
/// The z with P(Z > z) = tail.
double normal_upper_quantile(double tail);
/// The χ² value with the same cumulative probability as the standard normal z.
double chi_square_at_normal(double df, double z);
/// The t with P(T > t) = tail, for Student's t. `df` may be infinite.
double student_upper_quantile(double df, double tail);
double log_gamma(double x);

/// For λ on (0, 1) with density ∝ λ^(n−1) e^(−λs/2).
struct TruncatedGamma {
  double mean;
  double log_mass;  // log of n ∫ λ^(n−1) e^(−λs/2) dλ, which is 0 at s = 0
};
TruncatedGamma truncated_gamma(double n, double s);

}  // namespace riskcurve
