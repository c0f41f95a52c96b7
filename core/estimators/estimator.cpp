#include "core/estimators/estimator.hpp"

namespace riskcurve {

void require_known_covariance(Options& options, const Model& model) {
  if (model.scale() != Scale::known)
    options.refuse("kind", "this rule is defined only for a model whose covariance is known");
}

Target read_toward(Options& options, const Model& model, const std::string& fallback) {
  return options.target("toward", model, model.two_sample() ? "pooled" : fallback);
}

}  // namespace riskcurve
