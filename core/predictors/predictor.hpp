#pragma once

#include "core/losses/loss.hpp"
#include "core/predictors/radial_gain.hpp"

namespace riskcurve {

/// Under Kullback–Leibler loss a Bayes predictor's risk is the flat one's plus E log m(X; Σ) − E log m(W; Σ_w), where
/// W ~ N(θ, Σ_w) and Σ_w = (Σ⁻¹ + Σ_y⁻¹)⁻¹ (George, Liang and Xu 2006).
struct MarginalRatio {
  std::shared_ptr<const Marginal> of_x, of_w;
  Operator root_w;
};

/// A rule under one loss. Most predictors are an estimator under another quadratic form. For the others, the form is
/// the flat predictor's, it scores X itself, and `gain` or `ratio` adds to its T.
struct Scoring {
  EstimatorPtr estimator;
  Loss loss;
  std::shared_ptr<const RadialGain> gain;
  std::optional<MarginalRatio> ratio;

  bool corrects_flat() const { return gain || ratio; }
};

/// How a density for Y is scored at a given β. Throws InputError if there is no method for that β.
using Predictor = std::function<Scoring(double beta)>;
using PredictorKind = Kind<Predictor>;

inline const KeyHelp kPredictedFromHelp{"estimator", "the name of the estimator it is built on"};

/// The `estimator` key. Refuses a model in which predictors are not defined.
EstimatorPtr read_base_estimator(Options& options, const Model& model);

/// The density N(δ(X), Σ_y + excess).
Scoring normal_predictor(const EstimatorPtr& estimator, double beta, const std::optional<Operator>& excess);

}  // namespace riskcurve
