#include "core/numerics/special.hpp"

#include <boost/math/distributions/students_t.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <numbers>

namespace riskcurve {
namespace {

using Policy = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
using Student = boost::math::students_t_distribution<double, Policy>;

}  // namespace

double normal_cdf(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }

double normal_upper_quantile(double tail) { return std::numbers::sqrt2 * boost::math::erfc_inv(2 * tail, Policy()); }

double chi_square_at_normal(double df, double z) {
  const double tail = normal_cdf(-std::abs(z));
  return 2 *
         (z < 0 ? boost::math::gamma_p_inv(df / 2, tail, Policy()) : boost::math::gamma_q_inv(df / 2, tail, Policy()));
}

double student_upper_quantile(double df, double tail) { return quantile(complement(Student(df), tail)); }

double log_gamma(double x) { return boost::math::lgamma(x, Policy()); }

TruncatedGamma truncated_gamma(double n, double s) {
  const double u = s / 2;
  if (u <= n + 1) {
    // P(n, u) underflows here for large n. The terms t_i = u^(i−1)/((n+1)…(n+i−1)) sum to ₁F₁(1; n+1; u).
    double total = 0;
    double weighted = 0;
    double term = 1;
    for (int i = 1; term > 1e-18 * total; ++i) {
      total += term;
      weighted += term / (n + i);
      term *= u / (n + i);
    }
    return {n * weighted / total, std::log(total) - u};
  }
  const double mass = boost::math::gamma_p(n, u, Policy());
  const double hazard = boost::math::gamma_p_derivative(n + 1, u, Policy()) / mass;
  return {n / u * (1 - hazard), std::log(mass) + log_gamma(n + 1) - n * std::log(u)};
}

}  // namespace riskcurve
