// With s the score at a node and K = ∂s/∂r, x − δ = Back·E s and R = Back·(E K − Cov s)·Backᵗ, where Back = ΣTᵗ.
// Summed over one level, K − ssᵗ is ωW − ω(Wr)(Wr)ᵗ + (Wr)(Vγ̄)ᵗ + (Vγ̄)(Wr)ᵗ − VΩVᵗ, with γ̄ and Ω the weighted sums
// that MixturePosterior holds.

#include "core/estimators/shapes/mixture.hpp"

#include "core/estimators/shapes/mixture_posterior.hpp"
#include "core/numerics/dense.hpp"

namespace riskcurve {
namespace {

/// Σ a_i b_i, where b is trios or numbers.
template <class Second>
[[gnu::always_inline]] inline Trio trio_dot(const Trio* a, const Second* b, Index count) {
  Trio sum{};
  for (Index i = 0; i < count; ++i) sum += a[i] * b[i];
  return sum;
}

/// The weights that turn Ω's stored entries into Σ_ab Ω_ab · g_ab.
Matrix moment_weights(const Matrix& g) {
  Matrix row(1, wishart_column(g.rows(), 0));
  for (Index a = 0; a < g.rows(); ++a) {
    for (Index b = 0; b <= a; ++b) row(0, wishart_column(a, b)) = a == b ? g(a, a) : g(a, b) + g(b, a);
  }
  return row;
}

/// The constants of tr(Q̃(K − ssᵗ)), for Q̃ = BackᵗQ·Back.
struct TraceTerms {
  Operator metric;  // Q
  PackMap dense;    // Q̃, unless it is diagonal
  Index first_square = -1, first_linear = 0;
  Matrix of_weights, of_moments;
};

class MixtureKernel final : public Kernel {
 public:
  MixtureKernel(const MixtureFrame& frame, const KernelRequest& request)
      : back_(request.rotated ? Operator::diagonal(frame.d) : frame.back),
        score_scales_(back_.is_diagonal() ? back_.diagonal_entries() : Vector::Ones(back_.size())),
        entries_(request.entries),
        rank_(frame.rank()) {
    const std::vector<MixtureLevel> levels = mixture_levels(frame, request.near);
    const Index length = frame.d.size();
    levels_ = static_cast<Index>(levels.size());
    precisions_ = by_level(levels, [](const MixtureLevel& level) { return level.precision; });
    mean_precision_ = PackMap(precisions_);
    mean_fit_ = PackMap(by_level(levels, [](const MixtureLevel& level) { return level.v; }));

    Matrix of_squares(length, 0), of_residuals(length, 0);
    for (const Operator& metric : request.metrics) {
      const Operator q = (back_.transposed() * metric * back_).without_rounding();
      const Vector diagonal = q.diagonal_entries();
      TraceTerms& terms = traces_.emplace_back(TraceTerms{metric});
      if (q.is_diagonal()) {
        terms.first_square = levels_ + of_squares.cols();
        of_squares = side_by_side(of_squares, diagonal.asDiagonal() * precisions_.cwiseAbs2());
      } else {
        terms.dense = PackMap(q.to_dense());
      }
      terms.first_linear = levels_ * rank_ + of_residuals.cols();
      of_residuals = side_by_side(of_residuals, by_level(levels, [&](const MixtureLevel& level) {
                                    return Matrix(level.precision.asDiagonal() * q.times(level.v));
                                  }));
      terms.of_weights = inner_product(precisions_, diagonal);
      terms.of_moments = by_level(
          levels, [&](const MixtureLevel& level) { return moment_weights(inner_product(level.v, q.times(level.v))); });
    }
    posterior_.emplace(frame, levels, of_squares, of_residuals);
    if (!entries_.empty()) prepare_entries(levels);
  }

  void apply(const Observed& observed, KernelOutput& out, Scratch scratch) const override {
    const Index length = observed.x.cols(), count = observed.x.rows();
    MixturePosterior::Lanes lanes = posterior_->prepare(observed, scratch);
    Block score = back_.is_diagonal() ? out.shift : scratch.block(count, length);
    Trio *first = trios(scratch, padded(length)), *second = trios(scratch, padded(length));
    for (Index lane = 0; lane < count; lane += Trio::kLanes) {
      posterior_->update(lanes, lane, !traces_.empty() || !entries_.empty());
      Trio normaliser = 1 / lanes.total;
      mean_precision_.apply(lanes.weights, first);
      mean_fit_.apply(lanes.weights + levels_, second);
      for (Index i = 0; i < length; ++i) {
        ((lanes.residual[i] * first[i] - second[i]) * (normaliser * score_scales_[i])).to(score, lane, i);
      }
      for (Index m = 0; m < out.traces.cols(); ++m)
        (trace(traces_[m], lanes, first, second) * normaliser).to(out.traces, lane, m);
      if (!entries_.empty()) sum_entries(lanes, lane, out.entries, scratch);
    }
    if (!back_.is_diagonal()) out.shift = back_.apply(score, scratch);
    Block moved = scratch.block(count, 1);
    for (Index m = 0; m < out.traces.cols(); ++m) {
      traces_[m].metric.quadratic_form(out.shift, moved.data(), scratch);
      out.traces.col(m) += moved.col(0);
    }
    for (Index e = 0; e < out.entries.cols(); ++e)
      out.entries.col(e) += out.shift.col(entries_[e].i) * out.shift.col(entries_[e].j);
  }

 private:
  Trio trace(const TraceTerms& terms, const MixturePosterior::Lanes& lanes, Trio* weighted, Trio* mapped) const {
    Trio sum = trio_dot(lanes.weights, terms.of_weights.data(), levels_) -
               trio_dot(lanes.moments, terms.of_moments.data(), terms.of_moments.size()) +
               2 * trio_dot(lanes.weights + levels_, lanes.linear_sums + terms.first_linear, levels_ * rank_);
    if (terms.first_square >= 0) return sum - trio_dot(lanes.weights, lanes.square_sums + terms.first_square, levels_);
    for (Index j = 0; j < levels_; ++j) {
      for (Index i = 0; i < precisions_.rows(); ++i) weighted[i] = precisions_(i, j) * lanes.residual[i];
      terms.dense.apply(weighted, mapped);
      sum -= lanes.weights[j] * trio_dot(weighted, mapped, precisions_.rows());
    }
    return sum;
  }

  void prepare_entries(const std::vector<MixtureLevel>& levels) {
    if (!back_.is_diagonal()) dense_back_ = PackMap(back_.to_dense());
    back_diagonal_ = back_.diagonal_entries();
    entry_constants_.resize(static_cast<Index>(entries_.size()), levels_);
    for (Index j = 0; j < levels_; ++j) {
      mapped_fits_.emplace_back(back_.times(levels[j].v).transpose());
      const Operator constant = back_ * Operator::diagonal(levels[j].precision) * back_.transposed();
      for (Index e = 0; e < entry_constants_.rows(); ++e)
        entry_constants_(e, j) = constant(entries_[e].i, entries_[e].j);
    }
  }

  void sum_entries(const MixturePosterior::Lanes& lanes, Index lane, Block out, Scratch scratch) const {
    const Index length = precisions_.rows();
    Trio *weighted = trios(scratch, length), *u = trios(scratch, padded(length)), *fit = trios(scratch, length);
    Trio *spread = trios(scratch, length * rank_), *sums = trios(scratch, out.cols());
    std::fill_n(sums, out.cols(), Trio{});
    for (Index j = 0; j < levels_; ++j) {
      const Matrix& v = mapped_fits_[j];
      for (Index i = 0; i < length; ++i) {
        weighted[i] = precisions_(i, j) * lanes.residual[i];
        u[i] = back_diagonal_[i] * weighted[i];
        fit[i] = Trio{};
        for (Index a = 0; a < rank_; ++a) {
          fit[i] += v(a, i) * lanes.weights[(1 + a) * levels_ + j];
          Trio sum{};
          for (Index b = 0; b < rank_; ++b)
            sum += v(b, i) * lanes.moments[wishart_column(std::max(a, b), std::min(a, b)) * levels_ + j];
          spread[i * rank_ + a] = sum;
        }
      }
      if (!back_.is_diagonal()) dense_back_.apply(weighted, u);
      for (Index e = 0; e < out.cols(); ++e) {
        const auto [row, col] = entries_[e];
        sums[e] += lanes.weights[j] * (entry_constants_(e, j) - u[row] * u[col]) + u[row] * fit[col] +
                   u[col] * fit[row] - trio_dot(spread + row * rank_, v.data() + col * rank_, rank_);
      }
    }
    for (Index e = 0; e < out.cols(); ++e) (sums[e] / lanes.total).to(out, lane, e);
  }

  Operator back_;
  Vector score_scales_;  // a diagonal Back is applied as the score is written
  std::vector<Entry> entries_;
  Index rank_, levels_;
  std::optional<MixturePosterior> posterior_;
  Matrix precisions_;
  PackMap mean_precision_, mean_fit_;
  std::vector<TraceTerms> traces_;
  PackMap dense_back_;
  Vector back_diagonal_;
  Matrix entry_constants_;           // of Back·W·Backᵗ, a column for each level
  std::vector<Matrix> mapped_fits_;  // (Back·V)ᵗ
};

class MixtureMarginal final : public Marginal {
 public:
  explicit MixtureMarginal(std::shared_ptr<const MixtureFrame> frame) : frame_(std::move(frame)) {}

  std::shared_ptr<const Marginal> near(const Neighbourhood& where) const override {
    auto local = std::make_shared<MixtureMarginal>(frame_);
    const Matrix none(frame_->d.size(), 0);
    local->posterior_.emplace(*frame_, mixture_levels(*frame_, where), none, none);
    return local;
  }

  void log_density(const Block& x, double* out, Scratch scratch) const override {
    MixturePosterior::Lanes lanes = posterior_.value().prepare({x}, scratch);
    Block densities(out, x.rows(), 1);
    for (Index lane = 0; lane < x.rows(); lane += Trio::kLanes) {
      posterior_->update(lanes, lane, false);
      (lanes.log_scale + logarithm(lanes.total)).to(densities, lane, 0);
    }
  }

 private:
  std::shared_ptr<const MixtureFrame> frame_;
  std::optional<MixturePosterior> posterior_;
};

class MixtureRule final : public Estimator {
 public:
  MixtureRule(const ModelPtr& model, MixturePrior prior)
      : Estimator(model,
                  {.continuous = true,
                   .posterior_mean = true,
                   .local = true,
                   .rotates = prior.spread.same_as(Operator::identity(model->length())) && prior.excess.trace() == 0}),
        frame_(std::make_shared<const MixturePrior>(std::move(prior)), model->covariance()) {}

  std::unique_ptr<Kernel> kernel(const KernelRequest& request) const override {
    return std::make_unique<MixtureKernel>(frame_, request);
  }
  const Target* target() const override { return &frame_.prior->target; }
  const AffineMap* first_map() const override { return &frame_.residual; }
  const MixturePrior* mixture_prior() const override { return frame_.prior.get(); }
  std::shared_ptr<const Marginal> marginal(const Operator& covariance) const override {
    return mixture_marginal(frame_.prior, covariance);
  }

  Fit fit(const Vector& /*x*/, const Vector& estimate) const override {
    // With a flat β and θ ~ N(yβ, vI), E[β | θ] is the least-squares fit, at every v.
    const MixturePrior& prior = *frame_.prior;
    if (prior.target.rank() == 0 || frame_.proper_rank() > 0 || prior.excess.trace() != 0 || !prior.spread.is_uniform())
      return {};
    const Vector coefficients = least_squares(prior.target.basis(), estimate);
    return {.coefficients = coefficients, .predictions = product(prior.target.unobserved, coefficients)};
  }

 private:
  MixtureFrame frame_;
};

}  // namespace

EstimatorPtr mixture_estimator(const ModelPtr& model, MixturePrior prior) {
  return std::make_shared<MixtureRule>(model, std::move(prior));
}

std::shared_ptr<const Marginal> mixture_marginal(std::shared_ptr<const MixturePrior> prior,
                                                 const Operator& covariance) {
  return std::make_shared<MixtureMarginal>(std::make_shared<const MixtureFrame>(std::move(prior), covariance));
}

}  // namespace riskcurve
