#include "simulators/analysis/contract.hpp"

#include <fmt/format.h>

#include "core/engine/engine.hpp"
#include "core/engine/probes.hpp"
#include "core/estimators/shapes/black_box.hpp"
#include "simulators/analysis/observations.hpp"
#include "simulators/analysis/significance.hpp"

namespace riskcurve {
namespace {

using Faults = std::vector<std::string>;

/// The shift, the traces and the entries, side by side.
Matrix applied(const Kernel& kernel, const KernelRequest& request, const Observations& data, Index first, Index count) {
  Arena arena;
  Scratch scratch(arena);
  KernelOutput out(request, padded(count), data.x.cols(), scratch);
  kernel.apply(data.block(first, count, scratch), out, scratch);
  Matrix all(padded(count), out.shift.cols() + out.traces.cols() + out.entries.cols());
  all << out.shift.matrix(), out.traces.matrix(), out.entries.matrix();
  return all.topRows(count);
}

Index rows_apart(const Matrix& a, const Matrix& b, double tolerance) {
  const Eigen::ArrayXXd allowed =
      tolerance * (a.cwiseAbs().colwise().mean().array() + 1e-3 * a.cwiseAbs().mean() + 1e-100).replicate(a.rows(), 1);
  return (!((a - b).array().abs() <= allowed).rowwise().all()).count();
}

void check_kernel(const Problem& problem, const Pair& pair, Faults& faults) {
  const Estimator& rule = *pair.scoring.estimator;
  const Model& model = rule.model();
  KernelRequest request{.entries = pair.scoring.loss.entries,
                        .near = {neighbourhood_of(problem, problem.theta.size() / 2, model.root()).probes, 0}};
  if (pair.scoring.loss.form) request.metrics.push_back(pair.scoring.loss.form->metric);
  const Observations data(model, request.near.probes.transpose());
  const Index count = data.x.rows();
  const auto kernel = rule.kernel(request);
  const Matrix together = applied(*kernel, request, data, 0, count);
  Matrix alone = together;
  for (Index i = 0; i < count; ++i) alone.row(i) = applied(*kernel, request, data, i, 1);
  if (rows_apart(together, alone, 1e-5) > 0)
    faults.push_back(fmt::format("{}: a draw gives another result alone than in a block", pair.rule));

  // A rule that jumps may hold a fitted constant fixed, as sure-threshold does.
  if (model.scale() != Scale::known || !(rule.traits().continuous || rule.scalar_shape() || rule.coordinate_shape()))
    return;
  const auto differences = finite_difference_kernel(model, estimate_of(rule.kernel({.near = request.near})), request);
  if (rows_apart(together, applied(*differences, request, data, 0, count), 1e-4) > 1) {  // one may straddle a kink
    faults.push_back(fmt::format("{} under {}: its SURE does not match finite differences", pair.rule, pair.loss));
  }
}

void check_routes(Problem problem, Faults& faults) {
  problem.settings = {.method = Method::plain,
                      .replications = 1 << 14,
                      .measures = {Measure::risk, Measure::sure, Measure::sure_bias, Measure::posterior_loss}};
  std::vector<Job> jobs = plan_jobs(problem);
  const std::vector<Row> plain = simulate(problem, jobs, 0, {});
  for (Job& job : jobs) job.route = RouteKind::full;
  const std::vector<Row> full = simulate(problem, jobs, 0, {});
  problem.settings.method = Method::automatic;
  const std::vector<Row> reduced = simulate(problem);
  double size = 0;
  for (std::size_t i = 0; i < full.size(); ++i) {
    const Row& row = full[i];
    if (row.measure == Measure::risk) size = std::abs(row.value) + row.se;
    const auto fault = [&](const std::string& what) {
      faults.push_back(
          fmt::format("{} under {}: {} at point {} {}", row.rule, row.loss, name_of(row.measure), row.point + 1, what));
    };
    if (std::abs(plain[i].value - row.value) > 1e-6 * (size + std::abs(row.value)))
      fault("differs between its fast shape and the full vectors, on the same draws");
    if (row.df == 0) continue;
    const double slack = unseen_events(size, row);
    if (std::abs(reduced[i].value - row.value) > 6 * std::hypot(row.se, reduced[i].se) + slack)
      fault(fmt::format("is {} by `auto` and {} by `plain`", rounded(reduced[i]), rounded(row)));
    const bool continuous =
        std::ranges::find(problem.pairs, row.rule, &Pair::rule)->scoring.estimator->traits().continuous;
    if (row.measure == Measure::sure_bias && continuous && std::abs(row.value) > 6 * row.se + slack)
      fault(fmt::format("is {}, though the rule declares that it is continuous", rounded(row)));
  }
}

}  // namespace

std::vector<std::string> check_contract(const Study& study) {
  Faults faults;
  for (std::size_t cell = 0; cell < study.sweep().cells(); ++cell) {
    const auto planned = study.plan(cell);
    for (const Pair& pair : planned->problem.pairs) {
      if (!pair.is_predictor) check_kernel(planned->problem, pair, faults);
    }
    check_routes(planned->problem, faults);
  }
  return distinct(faults, std::identity());
}

std::vector<ExampleStudy> example_studies(const Registry& kinds) {
  const std::string common = R"(
[theta]
direction = { first = 2 }
norm = [0, 2.5, 6]
[loss.weighted]
kind = "quadratic"
weights = { ar1 = 0.4 }
[loss.invariant]
kind = "quadratic"
weights = "precision"
[loss.kl]
kind = "divergence"
beta = 0
[loss.entries]
kind = "matrix"
)";
  const std::string normal = R"(
[model]
p = 6
[estimator.base]
kind = "harmonic"
[sweep]
"model.covariance" = [1, { linspace = [0.5, 3] }]
)";
  std::vector<ExampleStudy> studies;
  const auto add = [&](const auto& list, const std::string& table, const std::string& rest) {
    for (const auto& kind : list)
      studies.push_back(
          {kind.name, fmt::format("[{}]\nkind = \"{}\"\n{}\n{}{}", table, kind.name, kind.example, rest, common)});
  };
  add(kinds.models, "model", "[estimator.base]\nkind = \"james-stein\"\npositive_part = true");
  add(kinds.estimators, "estimator.rule", normal);
  add(kinds.predictors, "predictor.rule", normal);
  add(kinds.losses, "loss.tested", normal);
  return studies;
}

}  // namespace riskcurve
