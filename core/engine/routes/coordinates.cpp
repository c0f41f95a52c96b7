// A coordinatewise rule's risk from one-dimensional integrals, one for each distinct coordinate. In units of σ_i, x is
// N(z, 1 + a), where a is θ_i's prior variance or 0. With B = 1/(1 + a) and x = z + u/√B, the error given x is
// N(√B·u − shift(x), 1 − B).

#include "core/engine/routes/record.hpp"
#include "core/estimators/shapes/coordinate.hpp"
#include "core/numerics/pack.hpp"
#include "core/numerics/quadrature.hpp"
#include "core/random/pcg.hpp"

namespace riskcurve {
namespace {

constexpr double kCoordinateReach = 9;

/// The same nodes on (0, 1) serve every panel.
struct PanelNodes {
  Index count;
  const double *at, *weight;
  double panel_width;
};

/// Coordinates that are alike.
struct Group {
  double z, prior_variance;
  double detail;  // ζ = H_ii σ_i² under a saturating loss, or the variance of W_i for a Bayes predictor
  Index first = 0;
  double size = 0, metric_weight = 0;  // their number, and the sum of their H_ii σ_i²
};

struct GroupMeans {
  double error = 0, shift = 0, moved = 0, slope = 0;
};

/// One job at one point.
class CoordinateSum {
 public:
  CoordinateSum(const Tile& tile, const Job& job, Index point)
      : job_(job),
        shape_(*job.estimator().coordinate_shape()),
        sigma_(tile.model().covariance()),
        b_(job.loss().form ? job.loss().form->b : 0) {
    const Vector theta = tile.theta().at(tile.first + point);
    const auto& form = job.loss().form;
    const auto& prior = tile.theta().prior_covariance;
    const auto& ratio = job.pair->scoring.ratio;
    const bool needs_members = !form || (!form->metric.is_diagonal() && !ratio);
    std::map<std::array<double, 3>, std::size_t> known;
    auto found = known.end();
    for (Index i = 0; i < theta.size(); ++i) {
      const double variance = sigma_(i, i), weight = form ? form->metric(i, i) * variance : 0;
      const double detail = ratio ? std::pow(ratio->root_w(i, i), 2) / variance : (b_ > 0 ? rounded(weight) : 0);
      const std::array key{theta[i] / std::sqrt(variance), prior ? (*prior)(i, i) / variance : 0, detail};
      if (found == known.end() || found->first != key) found = known.emplace(key, known.size()).first;
      if (found->second == groups_.size()) groups_.push_back({key[0], key[1], key[2], i});
      groups_[found->second].size += 1;
      groups_[found->second].metric_weight += weight;
      if (needs_members) group_of_.push_back(found->second);
    }
  }

  Index groups() const { return static_cast<Index>(groups_.size()); }

  void add(const PanelNodes& nodes, Index count, Sum* sums, Scratch scratch) const {
    std::vector<GroupMeans> means;
    LossMeans total{0};
    for (const Group& group : groups_) {
      const GroupMeans& mean = means.emplace_back(integrate(group, nodes, scratch));
      if (job_.pair->scoring.ratio) {
        total.loss += group.size * mean.error;
      } else if (b_ > 0) {  // 1 − b·risk is the product of the coordinates' own
        total.loss += group.size * compressed(-b_, std::min(mean.error, (1 - 1e-16) / b_));
      } else {
        total.loss += group.metric_weight * (job_.part == Part::bias ? mean.shift * mean.shift : mean.error);
      }
      total.moved += group.metric_weight * mean.moved;
      total.reduction += group.metric_weight * mean.slope;
    }
    Vector bias(static_cast<Index>(group_of_.size()));
    for (Index i = 0; i < bias.size(); ++i) bias[i] = std::sqrt(sigma_(i, i)) * means[group_of_[i]].shift;
    if (const auto& form = job_.loss().form) {
      // Between independent coordinates, a cross term is the product of their biases.
      const double cross =
          bias.size() > 0 ? bias.dot(form->metric * bias) - bias.cwiseAbs2().dot(form->metric.diagonal_entries()) : 0;
      const double offset = job_.pair->scoring.ratio ? job_.mle_risks[0] : (job_.part == Part::bias ? 0 : form->offset);
      record_means(job_, 0, {saturated(b_, offset + total.loss + cross), total.moved + cross, total.reduction}, count,
                   sums);
    }
    for (Index c = 0; const auto [i, j] : job_.entries) {
      const GroupMeans& mean = means[group_of_[i]];
      const double variance = sigma_(i, i), cross = bias[i] * bias[j];
      const bool own = i == j && job_.part != Part::bias;
      record_means(job_, c++,
                   own ? LossMeans{variance * mean.error, variance * mean.moved, variance * mean.slope}
                       : LossMeans{cross, cross},
                   count, sums);
    }
  }

 private:
  /// To 14 digits, so that products like σ⁻²·σ² fall into one group.
  static double rounded(double x) { return std::bit_cast<double>((std::bit_cast<std::uint64_t>(x) + 0x10) & ~0x1fULL); }

  GroupMeans integrate(const Group& group, const PanelNodes& nodes, Scratch scratch) const {
    const double spread = std::sqrt(1 + group.prior_variance),
                 left_over = group.prior_variance / (1 + group.prior_variance);
    std::vector<double> breaks = shape_.roughness.breaks;
    for (double at = 1; at < spread * kCoordinateReach && spread > 2; at *= 2)
      breaks.insert(breaks.end(), {-at, at});  // the rule's own scale
    for (double& at : breaks) at = (at - group.z) / spread;
    std::ranges::sort(breaks);
    const std::vector<double> edges = panel_edges(-kCoordinateReach, kCoordinateReach, nodes.panel_width, breaks);
    const Index n = nodes.count * static_cast<Index>(edges.size() - 1);
    double *u = scratch.lanes(n), *weight = scratch.lanes(n), *x = scratch.lanes(n), *shift = scratch.lanes(n),
           *slope = scratch.lanes(n);
    for (Index panel = 0; panel * nodes.count < n; ++panel) {
      const double left = edges[panel], width = edges[panel + 1] - left;
      for (Index i = 0, to = panel * nodes.count; i < nodes.count; i += kPackSize, to += kPackSize) {
        const Pack at = left + width * load(nodes.at + i);
        store(u + to, at);
        store(weight + to, width * load(nodes.weight + i) * normal_density(at));
      }
    }
    const auto mean = [&](auto value) {
      Pack sum{};
      for (Index i = 0; i < n; i += kPackSize) sum += load(weight + i) * value(i);
      return lane_sum(sum);
    };
    if (const auto& ratio = job_.pair->scoring.ratio) {
      const auto mean_log = [&](const Marginal& marginal, double variance) {
        fill(x, n, [&, sd = std::sqrt(variance + group.prior_variance)](Index i) {
          return (group.z + sd * load(u + i)) * (group.z + sd * load(u + i));
        });
        marginal.coordinate(group.first)->evaluate(x, n, shift, nullptr, scratch);
        return mean([&](Index i) { return load(shift + i); });
      };
      return {mean_log(*ratio->of_x, 1) - mean_log(*ratio->of_w, group.detail)};
    }
    const bool reduces = job_.slots.needs_reduction();
    fill(x, n, [&](Index i) { return group.z + spread * load(u + i); });
    shape_.shift->evaluate(x, n, shift, reduces ? slope : nullptr, scratch);
    const auto squared_error = [&, root = 1 / spread](Index i) {
      return (root * load(u + i) - load(shift + i)) * (root * load(u + i) - load(shift + i));
    };
    if (b_ > 0) {
      const double damped = -b_ * group.detail / (1 + 2 * b_ * group.detail * left_over),
                   noise = -b_ * compressed(b_, 2 * group.detail * left_over) / 2;
      return {-mean([&](Index i) { return exponential_minus_one(damped * squared_error(i) + noise); }) / b_};
    }
    return {mean(squared_error) + left_over, mean([&](Index i) { return load(shift + i); }),
            reduces ? mean([&](Index i) { return load(shift + i) * load(shift + i); }) : 0,
            reduces ? mean([&](Index i) { return load(slope + i); }) : 0};
  }

  const Job& job_;
  const CoordinateShape& shape_;
  const Operator& sigma_;
  double b_;
  std::vector<Group> groups_;
  std::vector<std::size_t> group_of_;  // empty if the groups' totals are enough
};

class CoordinateRoute final : public Route {
 public:
  CoordinateRoute(const Tile& tile, const Jobs& jobs) {
    for (const Job* job : jobs) {
      for (Index point = 0; point < tile.size; ++point)
        terms_.push_back({job, point, CoordinateSum(tile, *job, point)});
    }
  }

  Index block_size() const override { return 16384; }

  /// One scrambled Sobol' dimension is one uniform point in each stratum. Each also brings its mirror image in that
  /// stratum, so that the error falls like n^(−5/2), and the points needed fall with the number of groups.
  void sample(const DrawRange& range, const Sink& sink, Scratch scratch) const override {
    for (const auto& [job, point, term] : terms_) {
      Sum* sums = sink.at(job, point);
      if (!sums) continue;
      Scratch local = scratch;
      const Index strata = padded(std::max<Index>(1, static_cast<Index>(static_cast<double>(range.count) /
                                                                        (16 * std::sqrt(term.groups()))))) /
                           2;
      Block nodes = local.block(2 * strata, 2), uniforms = local.block(padded(strata), 1);
      pcg_uniforms(range, Purpose::strata, uniforms, local);
      for (Index s = 0; s < strata; ++s) {
        nodes(2 * s, 0) = (static_cast<double>(s) + uniforms(s)) / static_cast<double>(strata);
        nodes(2 * s + 1, 0) = (static_cast<double>(s + 1) - uniforms(s)) / static_cast<double>(strata);
      }
      nodes.col(1).setConstant(0.5 / static_cast<double>(strata));
      term.add({nodes.rows(), column(nodes, 0), column(nodes, 1), 1.5}, range.count, sums, local);
    }
  }

  void integrate(int level, const Sink& sink, Scratch scratch) const override {
    const Rule& rule = gauss_legendre(16);
    Block nodes = scratch.block(static_cast<Index>(rule.size()), 2);
    for (Index i = 0; i < nodes.rows(); ++i) nodes.row(i) << rule[i].at, rule[i].weight;
    for (const auto& [job, point, term] : terms_) {
      if (Sum* sums = sink.at(job, point))
        term.add({nodes.rows(), column(nodes, 0), column(nodes, 1), 2 / std::exp2(level)}, 1, sums, scratch);
    }
  }

 private:
  struct Term {
    const Job* job;
    Index point;
    CoordinateSum sum;
  };
  std::vector<Term> terms_;
};

}  // namespace

std::unique_ptr<Route> coordinate_route(const Tile& tile, const Jobs& jobs) {
  return std::make_unique<CoordinateRoute>(tile, jobs);
}

}  // namespace riskcurve
