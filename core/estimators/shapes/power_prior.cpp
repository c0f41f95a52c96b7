#include "core/estimators/shapes/power_prior.hpp"

#include "core/estimators/shapes/mixture.hpp"
#include "core/numerics/memo.hpp"
#include "core/numerics/special.hpp"

namespace riskcurve {
namespace {

class PowerPriorRule final : public ScalarRule {
 public:
  PowerPriorRule(const ModelPtr& model, ScalarShape shape, Operator c, double n)
      : ScalarRule(model, std::move(shape), true), c_(std::move(c)), n_(n) {}

  std::shared_ptr<const Marginal> marginal(const Operator& covariance) const override {
    const ScalarShape& shape = *scalar_shape();
    MixturePrior prior(shape.target, power_of_xi(static_cast<double>(shape.k) / 2 - 1 - n_));
    prior.use_spread(c_, model());
    return mixture_marginal(std::make_shared<const MixturePrior>(std::move(prior)), covariance);
  }

 private:
  Operator c_;
  double n_;
};

}  // namespace

std::shared_ptr<const Table> power_prior_factor(double n) {
  static Memo<double, Table> tables;
  return tables.get(n,
                    [n] { return Table([n](double s) { return truncated_gamma(n, s).mean; }, {.scale = 2 * n + 2}); });
}

EstimatorPtr power_prior_estimator(const ModelPtr& model, const Target& target, double n,
                                   const std::optional<Operator>& c) {
  const bool is_covariance = !c || std::abs(c->ratio_to(model->covariance()).value_or(0) - 1) < 1e-14;
  ScalarShape shape(*model, target, {power_prior_factor(n), {{}, true}, 1}, is_covariance ? std::nullopt : c);
  shape.power = n;
  return std::make_shared<PowerPriorRule>(model, std::move(shape), c.value_or(model->covariance()), n);
}

}  // namespace riskcurve
