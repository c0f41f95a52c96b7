#include "core/engine/probes.hpp"

#include "core/random/pcg.hpp"

namespace riskcurve {

Neighbourhood neighbourhood_of(const Problem& problem, Index point, const Operator& root) {
  constexpr Index kProbes = 32;
  const Index length = root.size();
  Arena arena;
  Scratch scratch(arena);
  Block normals = scratch.block(kProbes, 2 * length);
  pcg_normals({0, 0, 1, 0, kProbes}, Purpose::probes, normals, scratch);
  // The radius of a normal vector varies by about 0.7 whatever its length. These reach 3 to either side.
  const double reach = 3 / std::sqrt(static_cast<double>(length));
  for (Index i = 0; i < kProbes; ++i)
    normals.row(i) *= std::abs(1 + reach * (1.8 * static_cast<double>(i) / (kProbes - 1) - 0.8));

  const Vector theta = problem.theta.at(point);
  Matrix probes = root.times(normals.leftCols(length).matrix().transpose()).colwise() + theta;
  if (const auto& prior = problem.theta.prior_covariance)
    probes += prior->semidefinite_root().times(normals.rightCols(length).matrix().transpose());

  return {std::move(probes), quadrature_accuracy(problem.settings)};
}

double quadrature_accuracy(const RunSettings& settings) {
  const auto count = static_cast<double>(settings.tolerance ? settings.max_replications : settings.replications);
  return settings.method == Method::plain ? 0.05 / std::sqrt(count) : std::max(0.1 / count, 1e-10);
}

}  // namespace riskcurve
