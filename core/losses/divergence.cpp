#include <fmt/format.h>

#include "core/losses/loss.hpp"

namespace riskcurve {

/// An estimator is scored by the divergence from N(θ, Σ) to N(δ, Σ).
LossKind divergence_kind() {
  return {"divergence",
          "(1 − ∫ f^(1−β) q^β)/(β(1−β)), from the true density f to the guess q",
          {{"beta", "in [0, 1]: 0 is Kullback–Leibler, 0.5 is 4 × squared Hellinger, 1 is reverse Kullback–Leibler"}},
          "beta = 0.5",
          [](Options& options, const ModelPtr& model) {
            const double beta = options.number("beta");
            if (!(beta >= 0 && beta <= 1)) options.refuse("beta", fmt::format("must be in [0, 1], not {}", beta));
            return Loss{.form = QuadraticForm{model->precision() * 0.5, 0, beta * (1 - beta)}, .beta = beta};
          }};
}

}  // namespace riskcurve
