// Kiefer and Wolfowitz (1956), as an empirical Bayes rule (Jiang and Zhang 2009).

#include <algorithm>

#include "core/estimators/estimator.hpp"
#include "core/estimators/shapes/mixing_weights.hpp"
#include "core/numerics/dense.hpp"
#include "core/numerics/pack.hpp"

namespace riskcurve {
namespace {

constexpr Index kMaxNpmleLength = 100'000;

/// The atoms lie on lattices that do not move with x, which keeps δ continuous. The step is a power of 2 times
/// σ_min/32, and one step serves all coordinates whose σ is within 8 times the smallest.
Vector lattice_steps(const Vector& deviations) {
  const double least = deviations.minCoeff();
  return deviations.unaryExpr(
      [least](double sd) { return least / 32 * std::exp2(std::max(0.0, std::ceil(std::log2(sd / least)) - 3)); });
}

class NpmleKernel final : public Kernel {
 public:
  NpmleKernel(const Model& model, const KernelRequest& request)
      : variances_(model.covariance().diagonal_entries()),
        deviations_(variances_.cwiseSqrt()),
        steps_(lattice_steps(deviations_)),
        metrics_(request.metrics),
        entries_(request.entries) {}

  void apply(const Observed& observed, KernelOutput& out, Scratch scratch) const override {
    for (Index lane = 0; lane < observed.x.rows(); ++lane) {
      if (lane > 0 && (observed.x.row(lane) == observed.x.row(lane - 1)).all()) {  // padding
        for (Block* block : {&out.shift, &out.traces, &out.entries}) block->row(lane) = block->row(lane - 1);
      } else {
        solve(observed.x.row(lane).transpose(), lane, out, scratch);
      }
    }
  }

 private:
  /// Every atom of the optimum lies inside the range of x, and within σ_i of some x_i.
  Vector candidate_atoms(const Vector& x) const {
    const double least = x.minCoeff(), most = x.maxCoeff();
    std::vector<std::array<double, 3>> windows;  // step, and the first and last multiple of it
    for (Index i = 0; i < x.size(); ++i) {
      windows.push_back({steps_[i], std::floor(std::max(x[i] - deviations_[i], least) / steps_[i]),
                         std::ceil(std::min(x[i] + deviations_[i], most) / steps_[i])});
    }
    std::ranges::sort(windows);
    std::vector<double> atoms;
    double step = 0, covered = 0;
    for (const auto& [window_step, first, last] : windows) {
      const double start = window_step == step ? std::max(first, covered + 1) : first;
      covered = window_step == step ? std::max(covered, last) : last;
      step = window_step;
      for (int i = 0; i <= last - start; ++i) atoms.push_back((start + i) * step);
    }
    if (windows.front()[0] != windows.back()[0]) std::ranges::sort(atoms);
    atoms.erase(std::unique(atoms.begin(), atoms.end()), atoms.end());
    return Eigen::Map<Vector>(atoms.data(), static_cast<Index>(atoms.size()));
  }

  void solve(const Vector& x, Index lane, KernelOutput& out, Scratch scratch) const {
    const Vector atoms = candidate_atoms(x);
    Block places = scratch.block(padded(atoms.size()), 1), likelihood = scratch.block(places.rows(), x.size());
    places.setConstant(kInfinity);
    places.topRows(atoms.size()) = atoms;
    for (Index i = 0; i < x.size(); ++i) {
      fill(column(likelihood, i), places.rows(),
           [at = places.data(), own = x[i], rate = -0.5 / variances_[i]](Index j) {
             return exponential(at_least(rate * (load(at + j) - own) * (load(at + j) - own), -200));
           });
    }
    const auto [support, weights] = maximise_mixture_likelihood(likelihood, scratch);

    Matrix ratios = likelihood(support, Eigen::all).transpose();  // L_ij / f_i
    ratios.array().colwise() /= ratios.lazyProduct(weights).eval().array();
    Matrix gaps = x.replicate(1, weights.size()).rowwise() - atoms(support).transpose();
    const Vector shift = ratios.cwiseProduct(gaps).lazyProduct(weights);
    out.shift.row(lane) = shift.transpose();
    if (metrics_.empty() && entries_.empty()) return;

    // JΣ = diag(posterior variances) + A(PᵗP)⁻¹Aᵗ, with P the ratios and A_ij = P_ij (a_j − δ_i): the second term is
    // the weights' own response to x.
    gaps.colwise() -= shift;
    const Matrix response = ratios.cwiseProduct(gaps);
    const Vector posterior = response.cwiseProduct(gaps).lazyProduct(weights);
    const Matrix factor = solve_lower(thin_qr(ratios).r.transpose(), response.transpose()).transpose();
    const Operator reduction = Operator::diagonal(variances_ - posterior).plus_low_rank(-factor, factor);
    for (Index m = 0; m < out.traces.cols(); ++m) out.traces(lane, m) = reduction.trace_with(metrics_[m]);
    for (Index e = 0; e < out.entries.cols(); ++e) out.entries(lane, e) = reduction(entries_[e].i, entries_[e].j);
  }

  Vector variances_, deviations_, steps_;
  std::vector<Operator> metrics_;
  std::vector<Entry> entries_;
};

class Npmle final : public Estimator {
 public:
  // Its Jacobian spikes where one atom gives way to another, which makes SURE a poor control variate.
  Npmle(const ModelPtr& model, bool one_lattice) : Estimator(model, {.continuous = one_lattice, .sure_helps = false}) {}
  std::unique_ptr<Kernel> kernel(const KernelRequest& request) const override {
    return std::make_unique<NpmleKernel>(model(), request);
  }
};

}  // namespace

EstimatorKind npmle_kind() {
  return {"npmle",
          "the posterior mean under the Kiefer–Wolfowitz estimate of the prior",
          {},
          "",
          [](Options& options, const ModelPtr& model) {
            require_known_covariance(options, *model);
            if (!model->covariance().is_diagonal()) options.refuse("kind", "npmle needs a diagonal covariance");
            if (model->length() > kMaxNpmleLength) options.refuse("kind", "npmle is limited to p = 100,000");
            const Vector steps = lattice_steps(model->covariance().diagonal_entries().cwiseSqrt());
            return std::make_shared<Npmle>(model, steps.minCoeff() == steps.maxCoeff());
          }};
}

}  // namespace riskcurve
