#pragma once

#include "core/models/options.hpp"

namespace riskcurve {

/// An unnormalised density on (0, ∞).
struct ScaleDensity {
  std::function<double(double)> log;
  std::vector<double> breaks;
  /// a₀ and a, where it behaves like v^a₀ at 0 and v^a at ∞.
  double exponent_at_zero = 0, exponent_at_infinity = 0;

  bool non_decreasing() const;
};

/// The density of w = ξ − 1, where ξ ∝ ξ^exponent.
ScaleDensity power_of_xi(double exponent);

/// Reads a formula in `variable` as a density for variable − origin. Refuses one that is negative or zero throughout,
/// or not integrable on bounded intervals.
ScaleDensity read_density(Options& options, const std::string& key, const std::string& variable, double origin = 0);

/// θ ~ N(centre + flat·b₁ + proper·b₂, excess + w·spread + (ρ/κ)11ᵗ), where b₁ is flat, b₂ ~ N(0, I/λ) and w = v/κ.
/// Given the scales it is normal, so its posterior mean is a mixture of linear rules.
struct MixturePrior {
  Target target;
  Vector centre;
  Matrix flat, proper;
  Operator spread, excess;
  ScaleDensity variance;                    // of v
  std::optional<double> beta_df, stage_df;  // λ and κ are Gamma(df/2, rate df/2), or else 1
  double common_variance = 0;               // ρ, unless it has a density
  std::optional<ScaleDensity> common_density;

  /// Flat along the target, with spread I.
  MixturePrior(Target toward, ScaleDensity density);
  /// Berger's first stage, (1 + w)C − Σ.
  void use_spread(const Operator& c, const Model& model);
  /// Reads the `beta_` keys.
  void read_beta_prior(Options& options);
  /// Refuses, naming `key`, unless the posterior exists.
  void require_posterior(Options& options, const std::string& key) const;

  /// n = k/2 − 1 − a, where k counts the directions that are not flat.
  double tail_power() const {
    return static_cast<double>(centre.size() - flat.cols()) / 2 - 1 - variance.exponent_at_infinity;
  }
  bool has_common_variance() const { return common_variance > 0 || common_density; }
};

std::vector<KeyHelp> with_beta_keys(std::vector<KeyHelp> keys);
bool has_beta_key(const Options& options);

}  // namespace riskcurve
