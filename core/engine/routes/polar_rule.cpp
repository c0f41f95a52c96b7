#include "core/engine/routes/polar_rule.hpp"

#include "core/numerics/pack.hpp"
#include "core/numerics/quadrature.hpp"
#include "core/numerics/sphere.hpp"
#include "core/random/transforms.hpp"

namespace riskcurve {
namespace {

constexpr double kReach = 8.5;  // in standard deviations

/// V = χ²_m/d, by the trapezoid rule in its normal score.
Rule scale_rule(const ScaleLaw& law, int level, Scratch scratch) {
  if (law.known()) return {{1, 1}};
  const double step = 0.6 / std::pow(1.4, level);
  const auto count = static_cast<Index>(2 * kReach / step) + 1;
  Block lanes = scratch.block(padded(count), 2);
  for (Index i = 0; i < lanes.rows(); ++i)
    lanes(i, 0) = step * (static_cast<double>(i) - static_cast<double>(count - 1) / 2);
  ChiSquare(law.m).from_normals(column(lanes, 0), lanes.rows(), column(lanes, 1), scratch);
  Rule rule;
  for (Index i = 0; i < count; ++i) rule.push_back({lanes(i, 1) / law.d, step * normal_density(splat(lanes(i, 0)))[0]});
  return rule;
}

/// Over radius − base, where base is 0 if the range reaches the target, and otherwise μ.
std::pair<Rule, double> radius_rule(const RadialIntegrand& integrand, double mu, double scale, int level) {
  const ScalarShape& shape = integrand.shape();
  const auto k = static_cast<double>(shape.k);
  const double centre = std::sqrt(mu * mu + k - 1), base = centre > kReach + 1 ? mu : 0;
  const double middle = base > 0 ? (k - 1) / (centre + mu) : centre, width = 2 / std::exp2(std::max(0, level - 1));
  std::vector<double> breaks;
  for (const double at : shape.profile.roughness.breaks) breaks.push_back(integrand.radius_at(at, scale) - base);
  if (base == 0) {
    const double power = k + std::min({0.0, 4 * shape.profile.order - 2, 2 * shape.profile.order - 2});
    const double least = std::pow(10, -std::min(50.0, (11 + 2 * level) / std::max(power, 0.5)));
    for (double at = 1; at > least; at /= 1 + width) breaks.push_back(at);
    std::ranges::sort(breaks);
  }
  return {composite(panel_edges(base > 0 ? middle - kReach : 0, middle + kReach, width, breaks),
                    gauss_legendre(level == 0 ? 11 : 15)),
          base};
}

}  // namespace

void integrate_polar(const RadialIntegrand& integrand, Index point, int level, const Sink& sink, Scratch scratch) {
  const Index k = integrand.shape().k;
  const double mu = integrand.noncentrality(point), centre = std::sqrt(mu * mu + static_cast<double>(k));
  const AngleRule angles(std::max<Index>(k, 2), 2 + level);
  const Index per_radius = k > 1 ? angles.size() : kLaneMultiple;
  for (const Node& scale : scale_rule(integrand.law(), level, scratch)) {
    Scratch local = scratch;
    const auto [radii, base] = radius_rule(integrand, mu, scale.at, level);
    const Index count = per_radius * static_cast<Index>(radii.size());
    Block nodes = local.block(count, 5);
    double *z = column(nodes, 0), *along = column(nodes, 1), *across = column(nodes, 2), *weight = column(nodes, 3);
    for (Index first = 0; const Node& node : radii) {
      const double radius = base + node.at, excess = base > 0 ? node.at : node.at - mu;
      const double log_radius = base > 0 ? std::log1p((node.at + (mu - centre)) / centre) : std::log(radius);
      const double log_weight = std::log(node.weight) + static_cast<double>(k - 1) * log_radius - excess * excess / 2;
      if (k > 1) angles.nodes(radius * mu, across + first, weight + first);
      for (Index i = 0; k == 1 && i < per_radius; ++i) {  // the angle is 0 or π
        across[first + i] = static_cast<double>(i % 2);
        weight[first + i] = -2 * radius * mu * across[first + i];
      }
      for (const Index end = first + per_radius; first < end; first += kPackSize) {
        const Pack haversine = load(across + first);
        store(z + first, excess - 2 * radius * haversine);
        store(along + first, radius - 2 * radius * haversine);
        store(across + first, 4 * radius * radius * haversine * (1 - haversine));
        store(weight + first, load(weight + first) + log_weight);
      }
    }
    fill(weight, count,
         [weight, top = nodes.col(3).maxCoeff()](Index i) { return exponential(load(weight + i) - top); });
    nodes.col(3) *= scale.weight / nodes.col(3).sum();
    nodes.col(4).setConstant(scale.at);
    constexpr Index kStride = 256;
    for (Index i = 0; i < count; i += kStride) {
      integrand.add({std::min(kStride, count - i), z + i, along + i, across + i,
                     integrand.law().known() ? nullptr : column(nodes, 4) + i, weight + i},
                    point, sink, local);
    }
  }
}

}  // namespace riskcurve
