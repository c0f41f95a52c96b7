#include <fmt/format.h>

#include "core/estimators/shapes/coordinate.hpp"
#include "core/numerics/pack.hpp"

namespace riskcurve {
namespace {

/// z − f(z).
class FormulaShift final : public Curve {
 public:
  explicit FormulaShift(Formula rule) : rule_(std::move(rule)) {}

  void evaluate(const double* z, Index count, double* shift, double* slope, Scratch scratch) const override {
    rule_.evaluate(z, count, shift, slope, scratch);
    fill(shift, count, [=](Index i) { return load(z + i) - load(shift + i); });
    if (slope) fill(slope, count, [=](Index i) { return 1 - load(slope + i); });
  }

 private:
  Formula rule_;
};

}  // namespace

EstimatorKind coordinatewise_kind() {
  return {"coordinatewise",
          "δ_i = σ_i · rule(x_i/σ_i)",
          {{"rule", "a formula in z and p"}, kParametersHelp},
          R"toml(rule = "z^3 / (1 + z^2)")toml",
          [](Options& options, const ModelPtr& model) {
            require_known_covariance(options, *model);
            const Formula rule = options.formula("rule", "z", {{"p", model->p()}});
            const auto [roughness, poles] = rule.analyse(true);
            if (!poles.empty())
              options.refuse("rule", fmt::format("is unbounded at z = {:.6g}, where it can make the risk infinite",
                                                 poles.front()));
            if (std::max(std::abs(rule(-40)), std::abs(rule(40))) > std::exp(399))
              options.refuse("rule", "grows like exp(z²/4) or faster, which makes the quadratic risk infinite");
            return std::make_shared<CoordinateRule>(model,
                                                    CoordinateShape{std::make_shared<FormulaShift>(rule), roughness});
          }};
}

}  // namespace riskcurve
