#include "simulators/study/runner.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <chrono>

#include "core/estimators/shapes/mixture_prior.hpp"
#include "core/estimators/shapes/scalar.hpp"
#include "core/numerics/dense.hpp"
#include "core/numerics/errors.hpp"
#include "simulators/study/text.hpp"

namespace riskcurve {
namespace {

std::string vector_text(const Eigen::Ref<const Vector>& vector) {
  constexpr Index kMostListed = 10'000;
  if ((vector.array() == vector[0]).all()) return to_text(vector[0]);
  return vector.size() > kMostListed
             ? R"("as in the study")"
             : fmt::format("[{}]", fmt::join(vector.data(), vector.data() + vector.size(), ", "));
}

std::string theta_text(const ThetaSet& theta) {
  std::string text = "center = " + vector_text(theta.center);
  if (theta.is_ray())
    text += fmt::format("\ndirection = {}\nnorm = [{}]", vector_text(theta.direction), fmt::join(theta.norms, ", "));
  std::vector<std::string> points;
  for (Index j = 0; j < theta.listed.cols(); ++j) points.push_back(vector_text(theta.listed.col(j)));
  return theta.is_list() ? text + "\npoints = [" + joined(points, ", ") + "]" : text;
}

bool all_on_target(const Estimator& rule, const ThetaSet& theta) {
  if (theta.prior_covariance) return false;
  std::function<Vector(const Vector&)> residual = [](const Vector& at) {
    return at;
  };  // coordinatewise rules shrink to 0
  if (const LinearShape* shape = rule.scalar_shape() ? rule.scalar_shape() : rule.linear_shape()) {
    if (shape->is_mle()) return false;
    residual = [shape](const Vector& at) { return shape->shrink * Vector(at - shape->centre); };
  } else if (const Target* target = rule.target()) {
    residual = [target, basis = thin_qr(target->basis()).q](const Vector& at) {
      return Vector(at - target->point - product(basis, inner_product(basis, at)));
    };
  }
  const double noise = std::sqrt(rule.model().covariance().trace());
  for (Index point = theta.size() - 1; point >= 0; --point) {
    const Vector at = theta.at(point);
    if (residual(at).norm() > 1e-9 * (noise + at.norm())) return false;
  }
  return true;
}

/// Whether the risk is a function of θ's distance from the target alone.
bool is_symmetric(const Model& model, const Scoring& scoring) {
  const Estimator& rule = *scoring.estimator;
  if (is_mle(rule)) return !scoring.loss.function;
  const MixturePrior* prior = rule.mixture_prior();
  const bool spherical = (rule.scalar_shape() && rule.scalar_shape()->spherical) ||
                         (rule.linear_shape() && rule.linear_shape()->shrink.is_uniform()) ||
                         (prior && prior->proper.cols() == 0 && !prior->has_common_variance() &&
                          prior->spread.ratio_to(model.covariance()));
  return spherical && scoring.loss.form && model.precision_multiple(scoring.loss.form->metric);
}

CellFacts facts_of(const PlannedCell& cell, std::vector<Field> labels) {
  const Problem& problem = cell.problem;
  const RunSettings& settings = problem.settings;
  CellFacts facts{std::move(labels),
                  std::string(kMethodNames.at(static_cast<std::size_t>(settings.method))),
                  settings.seed,
                  settings.tolerance,
                  settings.baselines,
                  problem.theta.is_ray() ? "ray" : (problem.theta.is_list() ? "points" : "prior"),
                  theta_text(problem.theta)};
  std::map<const Estimator*, bool> on_target;
  std::vector<PairFacts> pairs;
  for (const Job& job : cell.jobs) {
    if (job.part != Part::losses) continue;
    const Pair& pair = *job.pair;
    const Model& model = *problem.model;
    if (!on_target.contains(&job.estimator()))
      on_target[&job.estimator()] = all_on_target(job.estimator(), problem.theta);
    std::vector<double> minimax(job.mle_risks.begin(), job.mle_risks.end());
    if (const auto beta = pair.is_predictor ? pair.scoring.loss.beta : std::nullopt) {
      minimax = {
          mle_risk(model, normal_divergence(*beta, model.future_covariance(), model.covariance() * (1 - *beta)))};
    }
    if (job.loss().function) minimax.clear();
    pairs.push_back({pair.rule, pair.loss, pair.is_predictor, is_mle(job.estimator()), std::move(minimax),
                     on_target[&job.estimator()],
                     !problem.theta.prior_covariance && model.length() > 1 && !is_symmetric(model, pair.scoring),
                     job.resolution});
  }
  facts.pairs = PairList(std::move(pairs));
  return facts;
}

Fingerprint identity_of(const PlannedCell& cell) {
  const Problem& problem = cell.problem;
  const RunSettings& settings = problem.settings;
  Fingerprint identity = Fingerprint(problem.model_fingerprint).add(problem.prior_fingerprint);
  for (const Pair& pair : problem.pairs) identity.add(pair.rule).add(pair.loss).add(pair.fingerprint);
  return identity.add(kNumericsVersion).add(static_cast<double>(settings.seed));
}

}  // namespace

Runner::Runner(const Study& study) : study_(study), cells_(study.sweep().cells()), planned_(study.sweep().cells()) {
  constexpr Index kKeptDoubles = Index{1} << 25;
  const auto start = std::chrono::steady_clock::now();
  const Sweep& sweep = study.sweep();

  std::vector<Fingerprint> identities(sweep.cells());
  std::atomic<Index> kept = 0;
  for_each_index(sweep.cells(), [&](std::size_t cell) {
    auto planned = study.plan(cell);
    cells_[cell] = facts_of(*planned, sweep.labels(cell));
    identities[cell] = identity_of(*planned);
    const Model& model = *planned->problem.model;
    const Index matrix =
        model.length() * std::min<Index>(model.length(), model.covariance().is_diagonal() ? 300 : kMaxDenseLength);
    if ((kept += (1000 + matrix) * std::ssize(planned->jobs)) < kKeptDoubles || sweep.cells() == 1)
      planned_[cell] = std::move(planned);
  });
  outline_.title = study.title();

  outline_.resolved = to_toml(study.tree());
  outline_.swept_keys = sweep.keys();
  Value design = study.tree();
  design.erase("title");
  Fingerprint identity = design.fingerprint();
  for (const Fingerprint& cell : identities) identity.add(cell);
  for (const auto& [name, text] : study.inputs().texts()) identity.add(text);
  outline_.identity = identity.hex();
  outline_.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

std::unique_ptr<PlannedCell> Runner::take(std::size_t cell) const {
  std::unique_lock lock(mutex_);
  if (planned_[cell]) return std::move(planned_[cell]);
  lock.unlock();
  return study_.plan(cell);
}

Results Runner::run(const RunControl& control) const {
  const auto start = std::chrono::steady_clock::now();
  RunControl of_cell = control;
  if (control.advanced)
    of_cell.advanced = [&](double fraction) { control.advanced(fraction / static_cast<double>(planned_.size())); };
  Results results = outline_;
  results.source = study_.source();
  results.cells.resize(cells_.size());
  std::vector<std::vector<Row>> rows(planned_.size());
  for_each_index(planned_.size(), [&](std::size_t cell) {
    const std::unique_ptr<PlannedCell> planned = take(cell);
    results.cells[cell] = cells_[cell];
    try {
      rows[cell] = simulate(planned->problem, planned->jobs, cell, of_cell);
    } catch (const RunError& error) {
      if (outline_.swept_keys.empty()) throw;
      throw RunError(
          fmt::format("{} (with {})", error.what(), describe_cell(outline_.swept_keys, cells_[cell].labels)));
    }
  });
  if (rows.size() == 1) results.rows = std::exchange(rows.front(), {});
  std::size_t count = 0;
  for (const std::vector<Row>& of_one : rows) count += of_one.size();
  results.rows.reserve(count);
  for (std::vector<Row>& of_one : rows) std::ranges::move(of_one, std::back_inserter(results.rows));
  results.seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return results;
}

}  // namespace riskcurve
