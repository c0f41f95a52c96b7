#pragma once

#include <cmath>

#include "core/estimators/estimator.hpp"

namespace riskcurve {

/// h_b(T) = (1 − e^(−bT))/b, which is T at b = 0.
inline double saturated(double b, double t) { return b == 0 ? t : -std::expm1(-b * t) / b; }
/// u_b(x) = log(1 + bx)/b, which is x at b = 0.
inline double compressed(double b, double x) { return b == 0 ? x : std::log1p(b * x) / b; }

/// The loss h_b(offset + eᵗ·metric·e) of the error e = δ − θ. Quadratic losses have b = 0. So has the divergence
/// between two normal densities at its Kullback–Leibler limits; otherwise b = β(1 − β).
struct QuadraticForm {
  Operator metric;
  double offset = 0, b = 0;
};

/// Writes one loss for each lane.
using LossFunction = std::function<void(const Block& estimate, const Block& theta, double* out, Scratch scratch)>;

/// Exactly one of `form`, `entries` and `function` is set.
struct Loss {
  std::optional<QuadraticForm> form;
  /// A matrix loss has a component e_i e_j for each of these.
  std::vector<Entry> entries;
  LossFunction function;

  /// Whether it has SURE, a posterior loss and a squared bias.
  bool quadratic = false;
  /// Whether Q is Σ⁻¹ whatever Σ is: the one case that has SURE when the scale is estimated.
  bool invariant = false;
  /// Whether δ is scored against a future Y. `form.offset` is then what Y's own noise adds on average.
  bool future = false;
  /// Set for a divergence, which also scores predictors.
  std::optional<double> beta;
  /// As Traits::costly_calls.
  bool costly_calls = false;

  Index components() const { return std::max<Index>(1, static_cast<Index>(entries.size())); }
};

using LossKind = Kind<Loss>;

/// The divergence from N(θ, truth) to N(δ, truth + excess), as a function of δ − θ.
QuadraticForm normal_divergence(double beta, const Operator& truth, const std::optional<Operator>& excess);

/// The mean of a form's loss when e ~ N(bias, covariance).
class NormalErrorRisk {
 public:
  NormalErrorRisk(const QuadraticForm& form, const Operator& covariance);
  double unbiased() const { return saturated(b_, constant_); }
  double operator()(const Vector& bias) const { return saturated(b_, constant_ + bias.dot(metric_ * bias)); }

 private:
  double b_, constant_;
  Operator metric_;  // H(I + 2bCH)⁻¹
};

/// The risk of δ = X.
double mle_risk(const Model& model, const QuadraticForm& form);

}  // namespace riskcurve
