#include "core/estimators/shapes/scalar.hpp"

#include "core/estimators/shapes/estimated_projection.hpp"
#include "core/numerics/dense.hpp"
#include "core/numerics/pack.hpp"

namespace riskcurve {
namespace {

class JamesSteinFactor final : public Curve {
 public:
  JamesSteinFactor(double c, double most) : c_(c), most_(most) {}

  void evaluate(const double* s, Index count, double* g, double* slope, Scratch /*scratch*/) const override {
    fill(g, count, [s, c = c_, most = most_](Index i) { return at_most(c / load(s + i), most); });
    if (!slope) return;
    fill(slope, count, [g, inverse = 1 / c_, most = most_](Index i) {
      const Pack value = load(g + i);
      return value < most ? -inverse * value * value : Pack{};
    });
  }

 private:
  double c_, most_;
};

class ScalarKernel final : public Kernel {
 public:
  ScalarKernel(const ScalarShape& shape, const Model& model, const KernelRequest& request)
      : shape_(shape),
        model_(model),

        metrics_(request.metrics),
        entries_(request.entries),
        constants_(shape.shrink * model.covariance(), request) {}

  void apply(const Observed& observed, KernelOutput& out, Scratch scratch) const override {
    const Index lanes = observed.x.rows();
    const bool reduces = !metrics_.empty() || !entries_.empty();
    double *distance = scratch.lanes(lanes), *g = scratch.lanes(lanes), *slope = scratch.lanes(lanes);
    const Block a = direction(observed, distance, scratch);
    shape_.profile.factor->evaluate(distance, lanes, g, reduces ? slope : nullptr, scratch);

    double* squares = scratch.lanes(lanes);
    for (Index m = 0; m < out.traces.cols(); ++m) {
      metrics_[m].quadratic_form(a, squares, scratch);
      scalar_reduction({lanes, distance, g, slope}, model_.scale_law(shape_.k), shape_.k, constants_.traces[m], squares,
                       column(out.traces, m));
    }
    for (Index e = 0; e < out.entries.cols(); ++e) {
      fill(squares, lanes,
           [x = column(a, entries_[e].i), y = column(a, entries_[e].j)](Index i) { return load(x + i) * load(y + i); });
      scalar_reduction({lanes, distance, g, slope}, {}, shape_.k, constants_.entries[e], squares,
                       column(out.entries, e));
    }
    fill(g, lanes, [=](Index i) { return load(distance + i) == 0 ? Pack{} : load(g + i); });  // δ = x on the target
    for (Index j = 0; j < a.cols(); ++j) {
      fill(column(out.shift, j), lanes, [g, x = column(a, j)](Index i) { return load(g + i) * load(x + i); });
    }
  }

 private:
  /// Returns a, and writes S.
  Block direction(const Observed& observed, double* distance, Scratch& scratch) const {
    const Index lanes = observed.x.rows();
    const Block centred = centred_lanes(observed.x, shape_.centre, scratch);
    if (model_.scale() == Scale::unknown_covariance) {
      const Block white = estimated_residual(model_.whiten().apply(centred, scratch), observed.wishart,
                                             shape_.white_basis, distance, scratch);
      return model_.root().apply(white, scratch);
    }
    const Block residual =
        observed.mapped.size() > 0 ? observed.mapped : shape_.to_residual.map.apply(centred, scratch);
    lane_dot(residual, residual, distance);
    if (shape_.target.rank() > 0) {
      // An x on the target leaves a residual of rounding error, which a pole in g would blow up.
      double* size = scratch.lanes(lanes);
      lane_dot(centred, centred, size);
      fill(distance, lanes, [=, noise = rounding_](Index i) {
        return load(distance + i) <= noise * load(size + i) ? Pack{} : load(distance + i);
      });
    }
    if (observed.s)
      fill(distance, lanes, [&](Index i) { return load(distance + i) * model_.variance() / load(observed.s + i); });
    return shape_.direction(centred, residual, scratch);
  }

  const ScalarShape& shape_;
  const Model& model_;

  double rounding_ = 1e-29 * static_cast<double>(model_.length()) / model_.covariance().trace();
  std::vector<Operator> metrics_;
  std::vector<Entry> entries_;
  ConstantReduction constants_;
};

}  // namespace

ScalarShape::ScalarShape(const Model& model, Target toward, Profile g, const std::optional<Operator>& metric)
    : profile(std::move(g)), target(std::move(toward)), k(target.residual_dimension()), spherical(!metric) {
  const Operator identity = Operator::identity(model.length());
  const Operator whiten = metric ? metric->root().inverse() : model.whiten();
  centre = target.point;
  if (target.pooled && spherical) {  // S measures X₁ − X₂ in its own covariance
    Vector top = Vector::Zero(2 * k);
    top.head(k).setOnes();
    to_residual.map = Operator::block_diagonal(model.difference_covariance().root().inverse(), Operator::identity(k)) *
                      Operator::paired(top, -top);
  } else {
    white_basis = thin_qr(whiten.times(target.basis())).q;
    residual = identity.plus_low_rank(-white_basis, white_basis);
    to_residual.map = residual * whiten;
  }
  to_residual.centre = centre;
  if (spherical && !target.pooled) {
    shrink = identity.plus_low_rank(-model.root().times(white_basis), whiten.transposed().times(white_basis));
    from_residual = model.root();
    return;
  }
  residual = to_residual.map * model.root();
  from_residual = model.covariance() * to_residual.map.transposed();
  shrink = from_residual * to_residual.map;
}

ScalarRule::ScalarRule(const ModelPtr& model, ScalarShape shape, bool posterior_mean)
    : Estimator(model,
                {// Stein's identity also needs the pole's derivative to be integrable.
                 .continuous =
                     shape.profile.roughness.continuous && static_cast<double>(shape.k) > 2 - 2 * shape.profile.order,
                 .posterior_mean = posterior_mean}),
      shape_(std::move(shape)) {}

std::unique_ptr<Kernel> ScalarRule::kernel(const KernelRequest& request) const {
  return std::make_unique<ScalarKernel>(shape_, model(), request);
}

const AffineMap* ScalarRule::first_map() const {
  return model().scale() == Scale::unknown_covariance ? nullptr : &shape_.to_residual;
}

Fit ScalarRule::fit(const Vector& x, const Vector& /*estimate*/) const {
  const Target& target = shape_.target;
  if (target.regressors.cols() == 0 || !shape_.spherical || model().scale() == Scale::unknown_covariance) return {};
  const Vector coefficients = least_squares(model().whiten().times(target.basis()), model().whiten() * x);
  return {.coefficients = coefficients, .predictions = product(target.unobserved, coefficients)};
}

void scalar_reduction(const ScalarLanes& lanes, const ScaleLaw& law, Index k, double trace,
                      const double* squared_direction, double* out) {
  const auto [count, distance, factor, slope] = lanes;
  if (law.known()) {
    fill(out, count, [=, factor = factor, slope = slope](Index i) {
      return trace * load(factor + i) + 2 * load(slope + i) * load(squared_direction + i);
    });
    return;
  }
  // SURE − ℓ = τ[τ(m + 2 + j)/d − 2(k − 2)]/S − 4τ′(1 + τ/d)
  for (Index i = 0; i < count; i += kPackSize) {
    const Pack g = load(factor + i), tau = g * load(distance + i), tau_slope = g + load(distance + i) * load(slope + i);
    const Pack excess = g * (tau * ((law.m + 2 + law.j) / law.d) - 2 * static_cast<double>(k - 2)) -
                        4 * tau_slope * (1 + tau * (1 / law.d));
    store(out + i, (g * g * load(squared_direction + i) - excess) / 2);
  }
}

Profile james_stein_profile(double c, bool positive_part) {
  if (positive_part) return {std::make_shared<JamesSteinFactor>(c, 1), {{c}, true}, 1};
  return {std::make_shared<JamesSteinFactor>(c, kInfinity), {{}, true}, 0};
}

}  // namespace riskcurve
