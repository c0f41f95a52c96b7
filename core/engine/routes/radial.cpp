#include "core/engine/routes/polar_rule.hpp"
#include "core/engine/routes/pole.hpp"
#include "core/numerics/pack.hpp"
#include "core/random/pcg.hpp"
#include "core/random/sobol.hpp"
#include "core/random/transforms.hpp"

namespace riskcurve {
namespace {

/// Replaces uniforms by logistic variates, and writes the weights that make them standard normal. The weighted
/// integrand vanishes at the faces of the cube, which lets the scrambles converge like n^(−3/2), and events far out in
/// the tails are met in every batch.
void to_weighted_normals(double* values, Index count, double offset, double* weights) {
  constexpr double kScale = 0.9;
  for (Index i = 0; i < count; i += kPackSize) {
    const Pack u = load(values + i), z = offset + kScale * logarithm(u / (1 - u));
    store(values + i, z);
    store(weights + i, normal_density(z) * kScale / (u * (1 - u)));
  }
}

class RadialRoute final : public Route {
 public:
  RadialRoute(const Tile& tile, const Jobs& jobs)
      : points_(tile.size), dimensions_(tile.model().scale() == Scale::known ? 2 : 3) {
    for (Jobs& group : by_estimator(jobs)) {
      RadialIntegrand integrand(tile, std::move(group));
      const ScalarShape& shape = integrand.shape();
      const double scale_df = integrand.law().m;
      rules_.push_back(
          {std::move(integrand), ChiSquare(static_cast<double>(shape.k - 1)), ChiSquare(scale_df), pull_order(shape)});
    }
  }

  Index block_size() const override { return 256; }

  void sample(const DrawRange& range, const Sink& sink, Scratch scratch) const override {
    static const Sobol sobol(3);
    const Index n = padded(range.count);
    Block normals = scratch.block(n, dimensions_), weights = scratch.block(n, dimensions_),
          offset = scratch.block(kLaneMultiple, 1);
    sobol.uniforms(range, 0, normals);
    // A random offset for each batch puts a jump anywhere in its stratum, so that the batches' errors are symmetric.
    pcg_uniforms({range.seed, range.batch, range.batches, 0, 1}, Purpose::strata, offset, scratch);
    for (Index d = 0; d < dimensions_; ++d)
      to_weighted_normals(column(normals, d), n, d == 0 ? (offset(0) - 0.5) / 2 : 0, column(weights, d));

    for (const Sampled& rule : rules_) {
      if (!sink.wants(rule.integrand.jobs())) continue;
      Scratch local = scratch;
      Block lanes = local.block(n, 3);
      rule.across.from_normals(column(normals, 1), n, column(lanes, 0), local);
      lanes.col(1) = weights.col(0);
      if (rule.integrand.shape().k > 1) lanes.col(1) *= weights.col(1);
      if (dimensions_ == 3) {
        rule.scale.from_normals(column(normals, 2), n, column(lanes, 2), local);
        lanes.col(2) /= rule.integrand.law().d;
        lanes.col(1) *= weights.col(2);
      }
      const RadialLanes shared{
          range.count,     normals.data(), nullptr, column(lanes, 0), dimensions_ == 3 ? column(lanes, 2) : nullptr,
          column(lanes, 1)};
      for (Index point = 0; point < points_; ++point) {
        if (sink.wants(rule.integrand.jobs(), point)) add_point(rule, shared, point, sink, local);
      }
    }
  }

  void integrate(int level, const Sink& sink, Scratch scratch) const override {
    for (const Sampled& rule : rules_) {
      for (Index point = 0; point < points_; ++point) {
        if (sink.wants(rule.integrand.jobs(), point)) integrate_polar(rule.integrand, point, level, sink, scratch);
      }
    }
  }

 private:
  struct Sampled {
    RadialIntegrand integrand;
    ChiSquare across, scale;
    int pull;
  };

  static void add_point(const Sampled& rule, RadialLanes lanes, Index point, const Sink& sink, Scratch scratch) {
    const Index n = padded(lanes.count);
    Block work = scratch.block(n, rule.pull > 0 ? 5 : 1);
    fill(work.data(), n, [z = lanes.z, mu = rule.integrand.noncentrality(point)](Index i) { return mu + load(z + i); });
    lanes.along = work.data();
    if (rule.pull > 0) {
      using Lanes = Eigen::Map<const Eigen::ArrayXd, Eigen::Aligned64>;
      const Lanes z(lanes.z, n), across(lanes.across, n), weight(lanes.weight, n);
      auto along = work.col(0), distance = work.col(1), overlap = work.col(2), factor = work.col(3),
           pulled_weight = work.col(4);
      distance = along.square() + across;
      overlap = along * z + across;
      pull_toward_pole(rule.pull, rule.integrand.shape().k, n, distance.data(), overlap.data(), factor.data(),
                       pulled_weight.data());
      pulled_weight *= weight;
      auto pulled_z = distance, pulled_across = overlap;
      pulled_z = z - (1 - factor) * along;
      pulled_across = factor.square() * across;
      along *= factor;
      lanes = {lanes.count, pulled_z.data(), along.data(), pulled_across.data(), lanes.scale, pulled_weight.data()};
    }
    rule.integrand.add(lanes, point, sink, scratch);
  }

  Index points_, dimensions_;
  std::vector<Sampled> rules_;
};

}  // namespace

std::unique_ptr<Route> radial_route(const Tile& tile, const Jobs& jobs) {
  return std::make_unique<RadialRoute>(tile, jobs);
}

}  // namespace riskcurve
