#pragma once

#include <memory>

#include "core/numerics/table.hpp"

namespace riskcurve {

/// What the Bayes predictor of a Strawderman prior adds to the flat predictor's T, when Σ_y = ρΣ and α = 1 − β > 0:
///
///     ΔT = [Λ_(1/α)(x, αγ) − Λ_(β/α)(x − κ(x − θ), κv)] / α²,      γ = α/(ρ + α),  v = 1 − γ,  κ = α²/(ρ + α²),
///
/// where Λ_t(z, s²) = (1/t) log E[m(W; v)^t] for W ~ N_k(z, s²I). Each Λ depends on ‖z‖ alone, so no y is drawn.
class RadialGain {
 public:
  /// The prior's λ has density ∝ λ^(n − 1 − k/2).
  RadialGain(Index k, double n, double rho, double alpha);

  /// A faster version for `plain`, which must not outlive this one.
  RadialGain rough() const;

  /// Squared lengths of the whitened residuals of x, of x − θ and of θ.
  struct Lanes {
    Index count;
    const double *x, *noise, *theta;
    double fixed_theta = 0;  // serves every lane if `theta` is null
  };
  /// out = scale · flat + ΔT.
  void add(const Lanes& lanes, const double* flat, double scale, double* out, Scratch scratch) const;

 private:
  struct Term {
    double weight, kappa;
    std::shared_ptr<const Curve> normaliser, overlap;
  };
  std::vector<Term> terms_;
};

}  // namespace riskcurve
