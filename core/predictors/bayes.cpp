#include "core/estimators/shapes/scalar.hpp"
#include "core/numerics/errors.hpp"
#include "core/predictors/predictor.hpp"

namespace riskcurve {
namespace {

/// q(y | x) ∝ [∫ f(y | θ)^α π(θ | x) dθ]^(1/α), with α = 1 − β.
Scoring bayes_predictor(const EstimatorPtr& estimator, double beta) {
  const Model& model = estimator->model();
  const Operator& sigma = model.covariance();
  const double alpha = 1 - beta;
  if (const LinearShape* linear = estimator->linear_shape()) {
    return normal_predictor(estimator, beta, (sigma - linear->shrink * sigma) * alpha);
  }
  if (alpha < 1e-10) return normal_predictor(estimator, beta, std::nullopt);  // the limit, up to O(α)

  Scoring scoring = normal_predictor(estimator, beta, sigma * alpha);
  const ScalarShape* shape = estimator->scalar_shape();
  const bool strawderman = shape && shape->spherical && shape->power;
  if (const auto rho = strawderman ? model.future_covariance().ratio_to(sigma) : std::nullopt) {
    scoring.gain = std::make_shared<RadialGain>(shape->k, *shape->power, *rho, alpha);
    return scoring;
  }
  if (beta > 0) {
    throw InputError(
        strawderman
            ? "for 0 < beta < 1 its density has a method only if `future_covariance` is a multiple of `covariance`"
            : "for 0 < beta < 1 its density has a method only for the flat, normal, Strawderman and harmonic priors");
  }
  const Operator sigma_w = (model.precision() + model.future_covariance().inverse()).inverse();
  scoring.ratio = {estimator->marginal(sigma), estimator->marginal(sigma_w), sigma_w.root()};
  if (!scoring.ratio->of_x) throw InputError("its estimator does not give the marginal density of its prior");
  return scoring;
}

}  // namespace

PredictorKind bayes_kind() {
  return {"bayes",
          "the Bayes predictive density for each loss's β, under the estimator's prior",
          {kPredictedFromHelp},
          R"(estimator = "base")",
          [](Options& options, const ModelPtr& model) {
            const EstimatorPtr estimator = read_base_estimator(options, *model);
            if (!estimator->traits().posterior_mean) {
              options.refuse(
                  "estimator",
                  "is not a posterior mean in this model, so it has no prior and no Bayes predictive density");
            }
            return [estimator](double beta) { return bayes_predictor(estimator, beta); };
          }};
}

}  // namespace riskcurve
