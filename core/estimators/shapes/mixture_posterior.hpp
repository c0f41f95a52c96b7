#pragma once

#include "core/estimators/shapes/mixture_nodes.hpp"
#include "core/numerics/pack_map.hpp"

namespace riskcurve {

/// The posterior over a mixture's nodes, for one trio of lanes at a time. The names are those of MixtureLevel.
class MixturePosterior {
 public:
  /// The two matrices' columns are further linear functions of r² and of r, computed in the same pass.
  MixturePosterior(const MixtureFrame& frame, const std::vector<MixtureLevel>& levels, const Matrix& of_squares,
                   const Matrix& of_residuals);

  /// With N levels, arrays over the basis and the levels are indexed a·N + j.
  struct Lanes {
    Block residual_block, proper_block;
    Trio *residual, *squares;
    Trio* square_sums;  // rᵗWr for each level, then the caller's functions
    Trio* linear_sums;  // c, then the caller's functions
    Trio* weights;      // each level's weight ω, followed by Σ weight·γ, where γ = c − Mb; not normalised
    Trio* moments;      // Σ weight·(γγᵗ + I − M), for a ≥ b, at wishart_column(a, b)·N + j
    Trio *distances, *sub_weights, *pulled;
    Trio total{}, log_scale{};  // the marginal density is total · exp(log_scale)
  };
  Lanes prepare(const Observed& observed, Scratch& scratch) const;
  /// For the trio that starts at `lane`.
  void update(Lanes& lanes, Index lane, bool with_moments) const;

 private:
  Trio sub_node_logs(Lanes& lanes, Index lane) const;
  void sum_sub_nodes(Lanes& lanes, bool with_moments) const;

  const MixtureFrame& frame_;
  Index levels_, rank_, m_, square_outputs_, linear_outputs_;
  Vector log_weights_;
  PackMap to_proper_, of_squares_, of_residuals_;
  Matrix lifts_, pulls_;  // a column for each level, and for each sub-node
  Vector sub_log_weights_;
  std::vector<Index> first_sub_node_{0};
};

/// The matrices `part(level)`, side by side, with column a of level j at a·N + j.
Matrix by_level(const std::vector<MixtureLevel>& levels, const std::function<Matrix(const MixtureLevel&)>& part);

}  // namespace riskcurve
