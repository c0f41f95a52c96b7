// δ = x − ΣKx at the fitted prior variance v: Fay and Herriot (1979), and Xie, Kou and Brown (2012) for `sure`.
// In Σ's eigenvectors, R = Back·(K − Ks·∇vᵗ)·Backᵗ with s = Kx, so SURE includes the fit's dependence on x.

#include "core/estimators/shapes/scalar.hpp"
#include "core/estimators/shapes/variance_fit.hpp"
#include "core/numerics/dense.hpp"

namespace riskcurve {
namespace {

struct FitFrame {
  FitCriterion criterion;
  Target target;
  Vector d;
  Operator rotate, back;  // Γᵗ and ΣΓ
  AffineMap residual;     // from the target, in those coordinates
  Matrix basis;

  FitFrame(const Model& model, Target toward, FitCriterion fit) : criterion(fit), target(std::move(toward)) {
    auto [values, vectors] = model.covariance().definite_eigenbasis();
    d = std::move(values);
    rotate = vectors.transposed();
    back = vectors * Operator::diagonal(d);
    basis = thin_qr(rotate.times(target.basis())).q;
    residual = {Operator::identity(d.size()).plus_low_rank(-basis, basis) * rotate, target.point};
  }

  VarianceFit fitted(const Observed& observed, Scratch& scratch) const {
    VarianceFit fit(criterion, d, basis, residual.apply(observed, scratch), scratch);
    fit.optimise(scratch);
    return fit;
  }
};

class EmpiricalBayesKernel final : public Kernel {
 public:
  EmpiricalBayesKernel(const FitFrame& frame, const KernelRequest& request)
      : frame_(frame),
        back_(request.rotated ? Operator::diagonal(frame.d) : frame.back),
        metrics_(request.metrics),
        entries_(request.entries) {
    for (const Operator& metric : metrics_)
      precision_weights_.push_back((back_.transposed() * metric * back_).diagonal_entries());
    if (!entries_.empty() && !back_.is_diagonal()) back_rows_ = back_.to_dense().transpose();
  }

  void apply(const Observed& observed, KernelOutput& out, Scratch scratch) const override {
    const Index lanes = observed.x.rows(), p = observed.x.cols();
    VarianceFit fit = frame_.fitted(observed, scratch);
    out.shift = back_.apply(fit.score(), scratch);
    if (metrics_.empty() && entries_.empty()) return;

    Block first = scratch.block(lanes, p), second = scratch.block(lanes, p);
    first = fit.root_precision().square();
    for (Index m = 0; m < out.traces.cols(); ++m) lane_dot(first, precision_weights_[m], column(out.traces, m));
    for (Index e = 0; e < out.entries.cols(); ++e) {
      const auto [i, j] = entries_[e];
      if (back_rows_.size() == 0) out.entries.col(e) = first.col(i) * (back_(i, j) * back_(i, j));
      if (back_rows_.size() > 0)
        lane_dot(first, back_rows_.col(i).cwiseProduct(back_rows_.col(j)), column(out.entries, e));
    }
    for (Index a = 0; a < frame_.basis.cols(); ++a) {
      first = columns(fit.fitted_basis(), a * p, p) * fit.root_precision();
      subtract_outer(first, first, out, scratch);
    }
    fit.gradient(first, scratch);
    fit.multiply_by_k(fit.score(), second, scratch);
    subtract_outer(first, second, out, scratch);
  }

 private:
  /// R −= (Back·a)(Back·b)ᵗ.
  void subtract_outer(const Block& a, const Block& b, KernelOutput& out, Scratch scratch) const {
    const Block left = back_.apply(a, scratch), right = back_.apply(b, scratch);
    Block trace = scratch.block(a.rows(), 1);
    for (Index m = 0; m < out.traces.cols(); ++m) {
      Scratch temporary = scratch;
      lane_dot(left, metrics_[m].apply(right, temporary), trace.data());
      out.traces.col(m) -= trace.col(0);
    }
    for (Index e = 0; e < out.entries.cols(); ++e) {
      const auto [i, j] = entries_[e];
      out.entries.col(e) -= (left.col(i) * right.col(j) + left.col(j) * right.col(i)) / 2;
    }
  }

  const FitFrame& frame_;
  Operator back_;
  std::vector<Operator> metrics_;
  std::vector<Entry> entries_;
  std::vector<Vector> precision_weights_;
  Matrix back_rows_;
};

class EmpiricalBayes final : public Estimator {
 public:
  EmpiricalBayes(const ModelPtr& model, const Target& target, FitCriterion criterion)
      // The other criteria can jump between local optima, unless the variances are equal.
      : Estimator(model, {.continuous = criterion == FitCriterion::moments || model->covariance().is_uniform(),
                          .rotates = true}),
        frame_(*model, target, criterion) {
    // With Σ = σ²I every fit is a positive-part James–Stein rule.
    const Index c = criterion == FitCriterion::ml ? model->length() : target.residual_dimension();
    if (model->covariance().is_uniform())
      closed_form_.emplace(model, ScalarShape(*model, target, james_stein_profile(static_cast<double>(c), true)));
  }

  std::unique_ptr<Kernel> kernel(const KernelRequest& request) const override {
    return closed_form_ ? closed_form_->kernel(request) : std::make_unique<EmpiricalBayesKernel>(frame_, request);
  }
  const Target* target() const override { return &frame_.target; }
  const AffineMap* first_map() const override { return closed_form_ ? closed_form_->first_map() : &frame_.residual; }
  const ScalarShape* scalar_shape() const override { return closed_form_ ? closed_form_->scalar_shape() : nullptr; }

  Fit fit(const Vector& x, const Vector& /*estimate*/) const override {
    Arena arena;
    Scratch scratch(arena);
    const double v = frame_.fitted({block_of(x.transpose(), scratch)}, scratch).variance()(0);
    const Target& target = frame_.target;
    const Eigen::ArrayXd w = 1 / (frame_.d.array() + v);
    const Operator whiten = Operator::diagonal(w.sqrt()) * frame_.rotate;
    const Matrix design = whiten.times(target.basis());
    Fit result{.coefficients = least_squares(design, whiten * x), .prior_variance = v};
    result.predictions = product(target.unobserved, result.coefficients);
    if (frame_.criterion != FitCriterion::reml || !model().covariance().is_diagonal()) return result;

    // Prasad and Rao's g₁ + g₂ + 2g₃. An area without an observation has B = 1 and no g₃.
    const Matrix lower = thin_qr(design).r.transpose();
    const auto leverage = [&](const Matrix& rows) -> Eigen::ArrayXd {
      return solve_lower(lower, rows.transpose()).colwise().squaredNorm().transpose();
    };
    const Eigen::ArrayXd b = frame_.d.array() * w;
    result.mse = v * b + b.square() * (leverage(target.basis()) + 4 * w / w.square().sum());
    result.prediction_mse = v + leverage(target.unobserved);
    return result;
  }

 private:
  FitFrame frame_;
  std::optional<ScalarRule> closed_form_;
};

}  // namespace

EstimatorKind empirical_bayes_kind() {
  return {"empirical-bayes",
          "the normal-prior rule with a fitted prior variance (Fay–Herriot, random-effects BLUP)",
          {{"toward", R"("mean" (default), "trend", { regressors = MATRIX } or a point)"},
           {"fit", R"("reml" (default), "ml", "moments" or "sure")"}},
          R"(toward = "trend")",
          [](Options& options, const ModelPtr& model) {
            require_known_covariance(options, *model);
            const std::map<std::string, FitCriterion> criteria{{"reml", FitCriterion::reml},
                                                               {"ml", FitCriterion::ml},
                                                               {"moments", FitCriterion::moments},
                                                               {"sure", FitCriterion::sure}};
            const Target target = read_toward(options, *model, "mean");
            return std::make_shared<EmpiricalBayes>(
                model, target, criteria.at(options.choice("fit", {"reml", "ml", "moments", "sure"})));
          }};
}

}  // namespace riskcurve
