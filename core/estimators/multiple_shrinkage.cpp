// George (1986): the posterior mean under a mixture of harmonic priors, each scaled so that its marginal is 1 on its
// target. δ = Σ ρ_j δ_j with ρ_j ∝ weight_j · m_j(x), and R = Σ ρ_j R_j − Cov_ρ(x − δ_j).

#include <fmt/format.h>

#include "core/estimators/shapes/power_prior.hpp"
#include "core/numerics/pack.hpp"
#include "core/numerics/special.hpp"

namespace riskcurve {
namespace {

struct Component {
  EstimatorPtr rule;
  double log_weight;
  AffineMap to_residual;                      // from the whitened x
  std::shared_ptr<const Table> log_marginal;  // of S
};

/// Turns each lane's logs into probabilities, and writes the log of their sum.
void normalise_logs(Block logs, double* log_total) {
  fill(log_total, logs.rows(), [&](Index lane) {
    Pack top = splat(-kInfinity), total{};
    for (Index j = 0; j < logs.cols(); ++j) top = at_least(top, load(column(logs, j) + lane));
    for (Index j = 0; j < logs.cols(); ++j) {
      store(column(logs, j) + lane, exponential(load(column(logs, j) + lane) - top));
      total += load(column(logs, j) + lane);
    }
    for (Index j = 0; j < logs.cols(); ++j) store(column(logs, j) + lane, load(column(logs, j) + lane) / total);
    return top + logarithm(total);
  });
}

class MultipleShrinkageKernel final : public Kernel {
 public:
  MultipleShrinkageKernel(const std::vector<Component>& components, const AffineMap& whiten, KernelRequest request)
      : components_(components), whiten_(whiten), request_(std::move(request)) {
    for (const Component& component : components) kernels_.push_back(component.rule->kernel(request_));
  }

  void apply(const Observed& observed, KernelOutput& out, Scratch scratch) const override {
    const Block white = whiten_.apply(observed, scratch), shares = posterior_shares(white, scratch);
    KernelOutput part(request_, observed.x.rows(), observed.x.cols(), scratch);
    out.shift.setZero();
    out.traces.setZero();
    out.entries.setZero();
    for (Index j = 0; j < shares.cols(); ++j) {
      Scratch temporary = scratch;
      const Block residual = components_[j].to_residual.apply(white, temporary);
      kernels_[j]->apply({.x = observed.x, .mapped = residual}, part, temporary);
      add_outer_square(part, -1, scratch);
      out.shift += part.shift.colwise() * shares.col(j);
      out.traces += part.traces.colwise() * shares.col(j);
      out.entries += part.entries.colwise() * shares.col(j);
    }
    add_outer_square(out, 1, scratch);
  }

 private:
  Block posterior_shares(const Block& white, Scratch& scratch) const {
    Block shares = scratch.block(white.rows(), static_cast<Index>(components_.size()));
    double* distance = scratch.lanes(white.rows());
    for (Index j = 0; j < shares.cols(); ++j) {
      Scratch temporary = scratch;
      const Block residual = components_[j].to_residual.apply(white, temporary);
      lane_dot(residual, residual, distance);
      components_[j].log_marginal->evaluate(distance, white.rows(), column(shares, j), nullptr, temporary);
      shares.col(j) += components_[j].log_weight;
    }
    normalise_logs(shares, distance);
    return shares;
  }

  /// R += sign · shift · shiftᵗ.
  void add_outer_square(KernelOutput& out, double sign, Scratch scratch) const {
    Block square = scratch.block(out.shift.rows(), 1);
    for (Index m = 0; m < out.traces.cols(); ++m) {
      request_.metrics[m].quadratic_form(out.shift, square.data(), scratch);
      out.traces.col(m) += sign * square.col(0);
    }
    for (Index e = 0; e < out.entries.cols(); ++e) {
      out.entries.col(e) += sign * out.shift.col(request_.entries[e].i) * out.shift.col(request_.entries[e].j);
    }
  }

  const std::vector<Component>& components_;
  const AffineMap& whiten_;
  KernelRequest request_;
  std::vector<std::unique_ptr<Kernel>> kernels_;
};

/// The weighted sum of the components' marginals.
class SummedMarginal final : public Marginal {
 public:
  std::vector<std::shared_ptr<const Marginal>> parts;
  std::vector<double> log_weights;

  std::shared_ptr<const Marginal> near(const Neighbourhood& where) const override {
    auto local = std::make_shared<SummedMarginal>(*this);
    for (auto& part : local->parts) part = part->near(where);
    return local;
  }

  void log_density(const Block& x, double* out, Scratch scratch) const override {
    Block logs = scratch.block(x.rows(), static_cast<Index>(parts.size()));
    for (Index j = 0; j < logs.cols(); ++j) {
      parts[j]->log_density(x, column(logs, j), scratch);
      logs.col(j) += log_weights[j];
    }
    normalise_logs(logs, out);
  }
};

class MultipleShrinkage final : public Estimator {
 public:
  MultipleShrinkage(ModelPtr model, AffineMap whiten, std::vector<Component> components)
      : Estimator(std::move(model), {.continuous = true, .posterior_mean = true, .superharmonic = true}),
        whiten_(std::move(whiten)),
        components_(std::move(components)) {}

  const AffineMap* first_map() const override { return &whiten_; }

  std::unique_ptr<Kernel> kernel(const KernelRequest& request) const override {
    return std::make_unique<MultipleShrinkageKernel>(components_, whiten_, request);
  }

  std::shared_ptr<const Marginal> marginal(const Operator& covariance) const override {
    auto sum = std::make_shared<SummedMarginal>();
    for (const Component& component : components_) {
      sum->parts.push_back(component.rule->marginal(covariance));
      // A power prior's marginal is ∫ λ^(n−1) e^(−λS/2) dλ, which is 1/n on the target.
      sum->log_weights.push_back(component.log_weight + std::log(component.rule->scalar_shape()->power.value_or(1)));
    }
    return sum;
  }

 private:
  AffineMap whiten_;
  std::vector<Component> components_;
};

EstimatorPtr make_multiple_shrinkage(Options& options, const ModelPtr& model) {
  require_known_covariance(options, *model);
  const std::vector<Target> targets = options.targets("targets", *model);
  const auto count = static_cast<Index>(targets.size());
  const Vector weights = options.has("weights") ? options.vector("weights", count) : Vector::Ones(count);
  if (!(weights.minCoeff() >= 0 && weights.maxCoeff() > 0))
    options.refuse("weights", "must be at least 0, and not all 0");
  const AffineMap whiten{model->whiten(), targets.front().point};
  std::vector<Component> components;
  for (Index j = 0; j < count; ++j) {
    const Index k = targets[j].residual_dimension();
    if (k < 3)
      options.refuse(
          "targets",
          fmt::format("target {} leaves k = {} dimensions to shrink, and the harmonic prior needs 3", j + 1, k));
    if (weights[j] == 0) continue;
    const double n = static_cast<double>(k) / 2 - 1;
    const EstimatorPtr rule = power_prior_estimator(model, targets[j], n);
    const auto log_mass = [n](double s) { return truncated_gamma(n, s).log_mass; };
    components.push_back({rule,
                          std::log(weights[j]),
                          {rule->scalar_shape()->residual, whiten.map * Vector(targets[j].point - whiten.centre)},
                          std::make_shared<Table>(log_mass, Table::Domain{.scale = 2 * n + 2, .size_floor = 1 + n})});
  }
  return std::make_shared<MultipleShrinkage>(model, whiten, std::move(components));
}

}  // namespace

EstimatorKind multiple_shrinkage_kind() {
  return {"multiple-shrinkage",
          "George's mixture of harmonic priors, which leans to the nearest target",
          {{"targets", "a list of `toward` values"}, {"weights", "their prior weights, default equal"}},
          "targets = [0, 2, \"trend\"]\nweights = [1, 2, 1]",
          make_multiple_shrinkage};
}

}  // namespace riskcurve
