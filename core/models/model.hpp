#pragma once

#include <memory>
#include <mutex>

#include "core/numerics/operator.hpp"

namespace riskcurve {

/// How much of X's covariance a rule is told.
enum class Scale { known, unknown_variance, unknown_covariance };

/// With an estimated scale, S = S₀ / (χ²_m / d). `j` is the price in degrees of freedom of estimating the projection.
struct ScaleLaw {
  double m = 0, d = 0, j = 0;
  bool known() const { return m == 0; }
};

/// A point, or the span of some columns, that a rule shrinks toward.
struct Target {
  Vector point;
  Matrix regressors;  // no columns for a point, or if it is `pooled`
  Matrix unobserved;  // the regressors of areas that have no observation

  bool pooled = false;  // whether it is the span of [I; I], which is too large to keep

  Index rank() const { return pooled ? point.size() / 2 : regressors.cols(); }
  /// Its columns span the target. Throws InputError if they would not fit in memory.
  Matrix basis() const;
  /// k: the dimensions left to shrink.
  Index residual_dimension() const { return point.size() - rank(); }
};

/// X ~ N(θ, Σ), and whatever else is observed. Σ is always X's true covariance.
class Model {
 public:
  struct Spec {
    Index p = 0;
    Operator covariance;
    std::optional<Operator> future_covariance;  // Σ_y, by default Σ
    Scale scale = Scale::known;
    double variance = 1;            // σ², which s estimates
    double df = 0;                  // of s, or of the sample covariance
    std::vector<Operator> samples;  // the covariance of each, if there are two
  };
  explicit Model(Spec spec);

  Index p() const { return spec_.p; }
  /// The length of θ: 2p for two samples.
  Index length() const { return spec_.covariance.size(); }
  Scale scale() const { return spec_.scale; }
  double variance() const { return spec_.variance; }
  double df() const { return spec_.df; }
  bool two_sample() const { return !spec_.samples.empty(); }
  /// Of X₁ − X₂.
  Operator difference_covariance() const { return spec_.samples.at(0) + spec_.samples.at(1); }

  const Operator& covariance() const { return spec_.covariance; }
  const Operator& future_covariance() const {
    return spec_.future_covariance ? *spec_.future_covariance : spec_.covariance;
  }
  /// L, with LLᵗ = Σ.
  const Operator& root() const { return root_; }
  /// L⁻¹.
  const Operator& whiten() const;
  const Operator& precision() const;
  /// The ζ for which metric = ζΣ⁻¹, if there is one.
  std::optional<double> precision_multiple(const Operator& metric) const;

  ScaleLaw scale_law(Index k) const;
  /// The best James–Stein constant c* when k dimensions are shrunk.
  double optimal_constant(Index k) const;

 private:
  Spec spec_;
  Operator root_;
  mutable std::once_flag whiten_once_, precision_once_;  // many studies need neither
  mutable Operator whiten_, precision_;
};

using ModelPtr = std::shared_ptr<const Model>;

/// A block of observations.
struct Observed {
  Block x;
  /// The estimate of σ², in the models that have one.
  const double* s = nullptr;
  /// In `unknown-covariance`, the lower-triangular A with Σ̂ = (LA)(LA)ᵗ. Entry (i, j) is column wishart_column(i, j).
  Block wishart{nullptr, 0, 0};
  /// What the rule's `first_map` gives, if the caller has that more cheaply than from x.
  Block mapped{nullptr, 0, 0};
};

constexpr Index wishart_column(Index i, Index j) { return i * (i + 1) / 2 + j; }

}  // namespace riskcurve
