#include <fmt/format.h>

#include "core/models/options.hpp"

namespace riskcurve {
namespace {

// The Wishart factor has p²/2 entries in every lane.
constexpr Index kMaxWishartDimension = 2000;

const KeyHelp kDimensionHelp{"p", "the dimension; may be left out when a covariance is a list or a file"};
const KeyHelp kVarianceHelp{"variance", "σ², default 1"};

Index read_dimension(Options& options, const std::string& covariance, Index most) {
  if (!options.has("p")) {
    if (const auto size = options.size_of(covariance); size && *size >= 1 && *size <= most) return *size;
  }
  return options.whole("p", 1, most);
}

/// Σ = σ² · shape.
Model::Spec scaled_spec(Options& options, Index p, const Operator& shape) {
  const double variance = options.has("variance") ? options.positive("variance") : 1;
  return {.p = p, .covariance = shape * variance, .variance = variance};
}

void estimate_variance(Options& options, Model::Spec& spec) {
  spec.scale = Scale::unknown_variance;
  spec.df = options.number("df");
  if (!(spec.df >= 1 && spec.df <= 1e9)) options.refuse("df", "must be from 1 to 1e9");
}

}  // namespace

ModelKind normal_kind() {
  return {"normal",
          "X ~ N(θ, Σ) with Σ known",
          {kDimensionHelp,
           {"covariance", "Σ, default 1"},
           {"future_covariance", "of the Y that predictors aim at, default Σ"}},
          "p = 6",
          [](Options& options, const ModelPtr&) {
            const Index p = read_dimension(options, "covariance", kMaxLength);
            Model::Spec spec{.p = p, .covariance = options.matrix("covariance", p, Definite::positive)};
            if (options.has("future_covariance"))
              spec.future_covariance = options.matrix("future_covariance", p, Definite::positive);
            return std::make_shared<const Model>(std::move(spec));
          }};
}

ModelKind unknown_variance_kind() {
  return {"unknown-variance",
          "X ~ N(θ, σ²V) and s ~ σ²χ²_m/(m+2)",
          {kDimensionHelp, kVarianceHelp, {"covariance", "V, default 1"}, {"df", "m"}},
          "p = 6\ndf = 10",
          [](Options& options, const ModelPtr&) {
            const Index p = read_dimension(options, "covariance", kMaxLength);
            Model::Spec spec = scaled_spec(options, p, options.matrix("covariance", p, Definite::positive));
            estimate_variance(options, spec);
            return std::make_shared<const Model>(std::move(spec));
          }};
}

ModelKind unknown_covariance_kind() {
  return {"unknown-covariance",
          "the mean and sample covariance of n draws from N(θ, Σ)",
          {kDimensionHelp, {"covariance", "Σ of one draw, default 1"}, {"n", "the number of draws, more than p"}},
          "p = 6\nn = 15",
          [](Options& options, const ModelPtr&) {
            const Index p = read_dimension(options, "covariance", kMaxWishartDimension);
            const auto n = static_cast<double>(options.whole("n", 2, 1'000'000'000));
            if (n <= static_cast<double>(p))
              options.refuse("n", fmt::format("must exceed p = {}, or the sample covariance is singular", p));
            return std::make_shared<const Model>(
                Model::Spec{.p = p,
                            .covariance = options.matrix("covariance", p, Definite::positive) * (1 / n),
                            .scale = Scale::unknown_covariance,
                            .df = n - 1});
          }};
}

ModelKind two_sample_kind() {
  return {"two-sample",
          "X_i ~ N(μ_i, σ²V_i) for i = 1, 2; θ is (μ_1, μ_2)",
          {kDimensionHelp,
           kVarianceHelp,
           {"covariance1", "V_1, default 1"},
           {"covariance2", "V_2, default 1"},
           {"df", "m, for s ~ σ²χ²_m/(m+2); leave it out if σ² is known"}},
          "p = 6\ndf = 10",
          [](Options& options, const ModelPtr&) {
            const Index p = read_dimension(options, "covariance1", kMaxLength / 2);
            const Operator first = options.matrix("covariance1", p, Definite::positive);
            const Operator second = options.matrix("covariance2", p, Definite::positive);
            Model::Spec spec = scaled_spec(options, p, Operator::block_diagonal(first, second));
            spec.samples = {first * spec.variance, second * spec.variance};
            if (options.has("df")) estimate_variance(options, spec);
            return std::make_shared<const Model>(std::move(spec));
          }};
}

}  // namespace riskcurve
