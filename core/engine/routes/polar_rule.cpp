#include "core/engine/routes/polar_rule.hpp"

#include "core/numerics/pack.hpp"
#include "core/numerics/quadrature.hpp"
#include "core/numerics/special.hpp"
#include "core/numerics/sphere.hpp"
#include "core/random/transforms.hpp"

namespace riskcurve {
namespace {

constexpr double kReach = 8.5;  // in standard deviations

/// Panel edges that close in on each normal score of V at which a break of the rule sweeps through the bulk of the
/// radius. There are none unless that is abrupt, as it is when k is far above m.
std::vector<double> abrupt_scores(const RadialIntegrand& integrand, double centre) {
  const ScaleLaw& law = integrand.law();
  const double width = std::sqrt(2 * law.m) / centre;  // the change of score that moves a break by about 1
  std::vector<double> edges;
  for (const double at : width < 0.4 ? integrand.shape().profile.roughness.breaks : std::vector<double>()) {
    double low = -kReach, high = kReach;
    while (high - low > width / 4) {
      const double middle = (low + high) / 2;
      (integrand.radius_at(at, chi_square_at_normal(law.m, middle) / law.d) < centre ? low : high) = middle;
    }
    for (double step = width / 2; step < 2; step *= 2) edges.insert(edges.end(), {low - step, low + step});
  }
  std::ranges::sort(edges);
  return edges;
}

/// V = χ²_m/d, by a rule in its normal score: the trapezoid, unless the integrand turns abruptly.
Rule scale_rule(const RadialIntegrand& integrand, double centre, int level, Scratch scratch) {
  const ScaleLaw& law = integrand.law();
  if (law.known()) return {{1, 1}};
  Rule rule;
  if (const std::vector<double> edges = abrupt_scores(integrand, centre); !edges.empty()) {
    rule = composite(panel_edges(-kReach, kReach, 2, edges), gauss_legendre(8 + 2 * level));
  } else {
    const double step = 0.6 / std::pow(1.4, level);
    for (int i = 0, last = static_cast<int>(2 * kReach / step); i <= last; ++i)
      rule.push_back({step * (i - last / 2.0), step});
  }
  Block lanes = scratch.block(padded(std::ssize(rule)), 2);
  for (Index i = 0; i < lanes.rows(); ++i) lanes(i, 0) = i < std::ssize(rule) ? rule[i].at : 0;
  ChiSquare(law.m).from_normals(column(lanes, 0), lanes.rows(), column(lanes, 1), scratch);
  for (Index i = 0; Node & node : rule) node = {lanes(i++, 1) / law.d, node.weight * normal_density(splat(node.at))[0]};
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
  for (const Node& scale : scale_rule(integrand, centre, level, scratch)) {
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
