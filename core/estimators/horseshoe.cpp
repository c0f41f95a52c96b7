// Carvalho, Polson and Scott (2010). One standardised coordinate with data of variance s has the marginal
// m(z; s) = ∫ N(z; 0, s + τ²λ²) · 2/(π(1 + λ²)) dλ, and the rule moves z by −z·E[1/(1 + τ²λ²) | z].

#include "core/estimators/shapes/coordinate.hpp"
#include "core/numerics/errors.hpp"
#include "core/numerics/memo.hpp"
#include "core/numerics/pack.hpp"
#include "core/numerics/table.hpp"

namespace riskcurve {
namespace {

struct HorseshoeIntegrals {
  double log_marginal, mean_precision;
};

/// The trapezoid rule in log λ. The integrand is analytic within π/4 of the axis, so this step leaves e^(−49).
HorseshoeIntegrals integrate_horseshoe(double tau, double s, double squared_z) {
  constexpr double kStep = 0.1;
  const double knee = std::log(std::sqrt(s) / tau), far = std::log(std::sqrt(s + squared_z) / tau);
  const double low = squared_z > 400 * s ? far - 3.5 : std::min(0.0, knee) - 37, high = std::max(0.0, far) + 19;
  const double unit = std::exp(-far) / (1 + std::exp(-2 * far)) / std::sqrt(s + squared_z);  // keeps the sums near 1
  Pack mass{}, weighted{};
  for (Index first = 0; low + kStep * static_cast<double>(first) < high; first += kPackSize) {
    const Pack lambda = exponential(low + kStep * (static_cast<double>(first) + lane_numbers()));
    const Pack precision = 1 / (s + tau * tau * lambda * lambda);
    const Pack term =
        square_root(precision) * exponential(-squared_z / 2 * precision) * lambda / (1 + lambda * lambda) / unit;
    mass += term;
    weighted += term * precision;
  }
  return {std::log(lane_sum(mass)) + std::log(unit), lane_sum(weighted) / lane_sum(mass)};
}

class HorseshoeShift final : public Curve {
 public:
  explicit HorseshoeShift(double tau)
      : factor_([tau](double q) { return integrate_horseshoe(tau, 1, q).mean_precision; },
                {.scale = 4, .octaves = 32}) {}

  void evaluate(const double* z, Index count, double* shift, double* slope, Scratch scratch) const override {
    double* squares = scratch.lanes(count);
    fill(squares, count, [=](Index i) { return load(z + i) * load(z + i); });
    factor_.evaluate(squares, count, shift, slope, scratch);
    if (slope) fill(slope, count, [=](Index i) { return load(shift + i) + 2 * load(squares + i) * load(slope + i); });
    fill(shift, count, [=](Index i) { return load(shift + i) * load(z + i); });
  }

 private:
  Table factor_;
};

class HorseshoeMarginal final : public Marginal {
 public:
  HorseshoeMarginal(double tau, const Vector& variances, const Vector& data_variances)
      : precisions_(variances.cwiseInverse()) {
    Memo<double, Table> tables;
    for (Index i = 0; i < variances.size(); ++i) {
      const double s =
          std::bit_cast<double>(std::bit_cast<std::uint64_t>(data_variances[i] / variances[i] * (1 + 1e-14)) &
                                ~0xffULL);  // equal up to rounding
      factors_.push_back(tables.get(s, [=] {
        return Table([=](double q) { return integrate_horseshoe(tau, s, q).log_marginal; },
                     {.scale = 4 * s, .octaves = 20, .size_floor = 10});
      }));
    }
  }

  void log_density(const Block& x, double* out, Scratch scratch) const override {
    Block sum(out, x.rows(), 1), work = scratch.block(x.rows(), 2);
    sum.setZero();
    for (Index j = 0; j < x.cols(); ++j) {
      work.col(0) = x.col(j).square() * precisions_[j];
      factors_[j]->evaluate(column(work, 0), x.rows(), column(work, 1), nullptr, scratch);
      sum += work.col(1);
    }
  }

  const Curve* coordinate(Index i) const override { return factors_[i].get(); }

 private:
  Vector precisions_;
  std::vector<std::shared_ptr<const Table>> factors_;
};

class Horseshoe final : public CoordinateRule {
 public:
  Horseshoe(const ModelPtr& model, double tau)
      : CoordinateRule(model, {std::make_shared<HorseshoeShift>(tau), {{}, true}}, model->covariance().is_diagonal()),
        tau_(tau) {}

  std::shared_ptr<const Marginal> marginal(const Operator& covariance) const override {
    if (!covariance.is_diagonal() || !model().covariance().is_diagonal()) {
      throw InputError("the horseshoe's predictive density needs `covariance` and `future_covariance` to be diagonal");
    }
    return std::make_shared<HorseshoeMarginal>(tau_, model().covariance().diagonal_entries(),
                                               covariance.diagonal_entries());
  }

 private:
  double tau_;
};

}  // namespace

EstimatorKind horseshoe_kind() {
  return {"horseshoe",
          "the posterior mean for θ_i/σ_i ~ N(0, scale²λ_i²), λ_i half-Cauchy",
          {{"scale", "the global scale, default 1"}},
          "scale = 0.3",
          [](Options& options, const ModelPtr& model) {
            require_known_covariance(options, *model);
            const double scale = options.number_or("scale", 1);
            if (!(scale >= 1e-20 && scale <= 1e20)) options.refuse("scale", "must be from 1e-20 to 1e20");
            return std::make_shared<Horseshoe>(model, scale);
          }};
}

}  // namespace riskcurve
