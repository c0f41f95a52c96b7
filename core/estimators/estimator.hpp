#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/models/options.hpp"

namespace riskcurve {

struct LinearShape;
struct ScalarShape;
struct CoordinateShape;
struct MixturePrior;

/// The interval δ_i ± this many posterior standard deviations is the 95% one.
inline constexpr double kIntervalWidth = 1.96;

/// A place in a symmetric matrix, from 0.
struct Entry {
  Index i, j;
};

/// The x that a kernel will be given. A rule that integrates numerically takes its nodes from them.
struct Neighbourhood {
  Matrix probes;        // an x in each column
  double accuracy = 0;  // the relative error allowed; 0 asks for all that there is
};

/// With J the Jacobian of δ, the **reduction** is R = Σ − JΣ. Then SURE = tr QΣ − 2 tr QR + ‖x − δ‖²_Q, and a posterior
/// mean has the posterior covariance Σ − R.
struct KernelRequest {
  std::vector<Operator> metrics;  // tr(QR) is wanted for each Q
  std::vector<Entry> entries;     // of (R + Rᵗ)/2
  Neighbourhood near;
  /// For a rule that `rotates`: the metrics, and the shift, are in the coordinates of Σ's eigenvectors.
  bool rotated = false;
};

struct KernelOutput {
  Block shift;  // x − δ, which keeps its digits far from the target
  Block traces, entries;

  KernelOutput(const KernelRequest& request, Index lanes, Index length, Scratch& scratch)
      : shift(scratch.block(lanes, length)),
        traces(scratch.block(lanes, static_cast<Index>(request.metrics.size()))),
        entries(scratch.block(lanes, static_cast<Index>(request.entries.size()))) {}
};

/// An estimator made ready for one request. It is immutable and shared by all threads.
class Kernel {
 public:
  virtual ~Kernel() = default;
  virtual void apply(const Observed& observed, KernelOutput& out, Scratch scratch) const = 0;
};

/// log m(x), the marginal density of x ~ N(θ, C) under a prior, up to a constant that does not depend on C.
class Marginal {
 public:
  virtual ~Marginal() = default;
  /// The version to use on x like these, or null if this one serves every x.
  virtual std::shared_ptr<const Marginal> near(const Neighbourhood& /*where*/) const { return nullptr; }
  virtual void log_density(const Block& x, double* out, Scratch scratch) const = 0;
  /// If m is a product over coordinates: the log of factor i, as a function of (x_i/σ_i)².
  virtual const Curve* coordinate(Index /*i*/) const { return nullptr; }
};

/// What a rule says of the regression behind one observation. What it lacks stays empty.
struct Fit {
  Vector coefficients;
  std::optional<double> prior_variance;
  Vector mse;
  Vector predictions, prediction_mse;  // for Target::unobserved
};

/// What a rule declares. The engine chooses its routes from these and from the shapes, never from a kind's name.
struct Traits {
  /// Only then is SURE unbiased, and used to reduce variance or to decide minimaxity.
  bool continuous = false;
  bool posterior_mean = false;
  /// Whether SURE is worth having as a control variate. It is not if it costs p times as much as δ.
  bool sure_helps = true;
  /// Whether kernels depend on KernelRequest::near.
  bool local = false;
  /// Whether it is a posterior mean whose marginal is superharmonic in X's own metric, and so minimax for Q = Σ⁻¹.
  bool superharmonic = false;
  /// Whether each call has a large fixed cost, as an interpreter's has. It then gets longer blocks.
  bool costly_calls = false;
  /// Whether it works in Σ's eigenvectors, and can leave its result there.
  bool rotates = false;
};

/// x ↦ map·(x − centre).
struct AffineMap {
  Operator map;
  Vector centre;

  Block apply(const Block& x, Scratch& scratch) const { return map.apply(centred_lanes(x, centre, scratch), scratch); }
  /// For a rule's `first_map`.
  Block apply(const Observed& observed, Scratch& scratch) const {
    return observed.mapped.size() > 0 ? observed.mapped : apply(observed.x, scratch);
  }
};

/// A rule δ(x), bound to a model.
class Estimator {
 public:
  Estimator(ModelPtr model, Traits traits) : model_(std::move(model)), traits_(traits) {}
  virtual ~Estimator() = default;

  const Model& model() const { return *model_; }
  const Traits& traits() const { return traits_; }

  /// The kernel may refer to this estimator, and must not outlive it.
  virtual std::unique_ptr<Kernel> kernel(const KernelRequest& request) const = 0;

  /// What it shrinks toward, if that is one point or subspace.
  virtual const Target* target() const { return nullptr; }
  /// What its kernels do to x first. A dense map of the noise is then made once, and not at every θ.
  virtual const AffineMap* first_map() const { return nullptr; }
  virtual const LinearShape* linear_shape() const { return nullptr; }
  virtual const ScalarShape* scalar_shape() const { return nullptr; }
  virtual const CoordinateShape* coordinate_shape() const { return nullptr; }
  virtual const MixturePrior* mixture_prior() const { return nullptr; }

  /// Null for a rule without a prior. Throws InputError if it has a prior but no method for this covariance.
  virtual std::shared_ptr<const Marginal> marginal(const Operator& /*covariance*/) const { return nullptr; }
  virtual Fit fit(const Vector& /*x*/, const Vector& /*estimate*/) const { return {}; }

 private:
  ModelPtr model_;
  Traits traits_;
};

using EstimatorPtr = std::shared_ptr<const Estimator>;
using EstimatorKind = Kind<EstimatorPtr>;

/// Refuses a kind that is defined only where Σ is known.
void require_known_covariance(Options& options, const Model& model);

/// The `toward` key. By default it is the pooled mean of two samples, and otherwise `fallback`, or the origin.
Target read_toward(Options& options, const Model& model, const std::string& fallback = "");
inline const KeyHelp kTowardHelp{"toward",
                                 R"(a point (default 0), "mean", "trend", "pooled" or { regressors = MATRIX })"};
inline const KeyHelp kParametersHelp{"parameters", "names for use in formulas, as { b = 2 }"};

}  // namespace riskcurve
