#include "core/engine/row.hpp"

#include "core/numerics/block.hpp"

namespace riskcurve {

Estimate from_batches(std::vector<double> batches) {
  const Eigen::Map<const Eigen::ArrayXd> values(batches.data(), static_cast<Index>(batches.size()));
  const auto count = static_cast<double>(batches.size());
  double sum = 0, squares = 0;  // plain loops: the order of a vector sum would depend on the address
  for (const double value : values) sum += value - values[0];
  const double mean = values[0] + sum / count;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return {mean, std::sqrt(squares / (count * (count - 1))), count - 1, 0, std::move(batches)};
}

Estimate paired_difference(const Estimate& a, const Estimate& b, double resolution) {
  Estimate result{0, a.se + b.se, kInfinity};
  if (!std::isfinite(a.value - b.value)) {
    result.se = 0;
  } else if (!a.batches.empty() && a.batches.size() == b.batches.size()) {
    std::vector<double> differences = a.batches;
    for (std::size_t i = 0; i < differences.size(); ++i) differences[i] -= b.batches[i];
    result = from_batches(std::move(differences));
    result.se =
        std::max(result.se, std::abs(a.se - b.se));  // true of any two, and keeps what one allows beyond its batches
  }
  if (std::isfinite(a.value - b.value)) {
    result.se = std::max(result.se, resolution * std::max(std::abs(a.value), std::abs(b.value)));
    result.df = std::min({result.df, a.df, b.df});
  }
  result.value = a.value - b.value;
  result.replications = std::max(a.replications, b.replications);
  return result;
}

}  // namespace riskcurve
