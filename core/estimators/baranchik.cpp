#include <fmt/format.h>

#include "core/estimators/shapes/scalar.hpp"
#include "core/numerics/pack.hpp"

namespace riskcurve {
namespace {

/// g = τ/S and g′ = (τ′ − g)/S. At S = 0 they take their limits, if τ has no pole.
class TauOverS final : public Curve {
 public:
  TauOverS(Formula tau, bool has_pole) : tau_(std::move(tau)), at_zero_(has_pole ? kNaN : tau_(1e-9) / 1e-9) {}

  void evaluate(const double* s, Index count, double* g, double* slope, Scratch scratch) const override {
    tau_.evaluate(s, count, g, slope, scratch);
    for (Index i = 0; i < count; i += kPackSize) {
      const Pack at = load(s + i), inverse = 1 / at, value = load(g + i) * inverse;
      store(g + i, at == 0 ? splat(at_zero_) : value);
      if (slope) store(slope + i, at == 0 ? Pack{} : (load(slope + i) - value) * inverse);
    }
  }

 private:
  Formula tau_;
  double at_zero_;
};

/// s, where τ ~ S^s as S → 0, and at most 1.
double order_at_zero(const Formula& tau) {
  if (std::isfinite(tau(0)) && tau(0) != 0) return 0;
  const double slope = std::log10(std::abs(tau(1e-10) / tau(1e-12))) / 2;
  return std::isfinite(slope) ? std::min(1.0, std::round(slope * 100) / 100) : 1;
}

}  // namespace

EstimatorKind baranchik_kind() {
  return {"baranchik",
          "δ = X − (τ(S)/S)(X − target)",
          {kTowardHelp, {"tau", "a formula in S, p and k"}, kParametersHelp},
          R"toml(tau = "(k - 2) * (1 - exp(-S / 4))")toml",
          [](Options& options, const ModelPtr& model) {
            const Target target = read_toward(options, *model);
            const Formula tau = options.formula("tau", "S", {{"p", model->p()}, {"k", target.residual_dimension()}});
            const auto [roughness, poles] = tau.analyse(false);
            if (!poles.empty()) options.refuse("tau", fmt::format("is unbounded at S = {:.6g}", poles.front()));
            // S's density falls like e^(−S/2), and the loss is about τ²/S.
            if (std::abs(tau(2000)) > std::exp(499))
              options.refuse("tau", "grows like exp(S/4) or faster, which makes the quadratic risk infinite");
            const double order = order_at_zero(tau);
            return std::make_shared<ScalarRule>(
                model, ScalarShape(*model, target, {std::make_shared<TauOverS>(tau, order < 1), roughness, order}));
          }};
}

}  // namespace riskcurve
