#include "core/losses/loss.hpp"

namespace riskcurve {

LossKind quadratic_kind() {
  return {"quadratic",
          "(δ − θ)ᵗQ(δ − θ)",
          {{"weights", R"(Q: a matrix, or "precision" for Σ⁻¹; default 1)"},
           {"future", "score δ against a future Y in place of θ; default false"}},
          "weights = { ar1 = 0.5 }",
          [](Options& options, const ModelPtr& model) {
            Loss loss{.quadratic = true,
                      .invariant = options.is_text("weights", "precision"),
                      .future = options.flag("future", false)};
            const Operator q =
                loss.invariant ? model->precision() : options.matrix("weights", model->length(), Definite::semi);
            loss.form = {q, loss.future ? q.trace_with(model->future_covariance()) : 0, 0};
            return loss;
          }};
}

}  // namespace riskcurve
