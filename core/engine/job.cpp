#include "core/engine/job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/engine/probes.hpp"
#include "core/engine/routes/pole.hpp"
#include "core/numerics/errors.hpp"

namespace riskcurve {
namespace {

/// Why a job has no radial form, or nothing if it has one.
std::string radial_obstacle(const Problem& problem, const Job& job, const ScalarShape& shape) {
  const Scoring& scoring = job.pair->scoring;
  const auto& prior = problem.theta.prior_covariance;
  if (!shape.spherical) return "the rule measures distance by a matrix other than the inverse of `covariance`";
  if (scoring.ratio) return "`future_covariance` is not a multiple of `covariance`";
  if (prior && !prior->ratio_to(problem.model->covariance()))
    return "`prior_covariance` is not a multiple of `covariance`";
  if (prior && scoring.gain) return "the Bayes risk of this predictor has no closed integral over θ";
  if (scoring.loss.form && scoring.loss.form->b > 0 && !problem.model->precision_multiple(scoring.loss.form->metric)) {
    return "0 < beta < 1, and `future_covariance` is not a multiple of `covariance`";
  }
  return "";
}

std::string coordinate_obstacle(const Problem& problem, const Job& job) {
  const auto& prior = problem.theta.prior_covariance;
  const auto& form = job.loss().form;
  const bool separable_loss =
      form ? form->metric.is_diagonal() : std::ranges::all_of(job.entries, [](Entry e) { return e.i == e.j; });
  const bool additive = !form || form->b == 0;
  const bool independent = problem.model->covariance().is_diagonal() && (!prior || prior->is_diagonal());
  if (job.pair->scoring.ratio && !job.pair->scoring.ratio->of_x->coordinate(0))
    return "its prior is not a product over the coordinates";
  if (job.part == Part::bias || (additive ? separable_loss || independent : separable_loss && independent)) return "";
  return additive ? "neither the covariance nor the loss's weights are diagonal"
                  : "0 < beta < 1, and a covariance is not diagonal";
}

/// The route with the fewest dimensions, or else what prevents one.
std::pair<std::optional<RouteKind>, std::string> reduced_route(const Problem& problem, const Job& job) {
  const Estimator& rule = job.estimator();
  const auto unless = [](std::string obstacle, RouteKind route) {
    return std::pair(obstacle.empty() ? std::optional(route) : std::nullopt, obstacle);
  };
  if (job.loss().function) return {std::nullopt, "the loss is a general function"};
  if (rule.linear_shape()) return {RouteKind::closed_form, ""};
  if (job.part == Part::coverage)
    return {std::nullopt, "the `coverage` of one coordinate depends on every direction of X"};
  if (rule.scalar_shape()) return unless(radial_obstacle(problem, job, *rule.scalar_shape()), RouteKind::radial);
  if (rule.coordinate_shape()) return unless(coordinate_obstacle(problem, job), RouteKind::coordinates);
  return {std::nullopt, "the rule is not linear, a function of the distance from a target, or coordinatewise"};
}

RouteKind vector_route_of(const Problem& problem, const Job& job) {
  const Loss& loss = job.loss();
  const bool plain = problem.settings.method == Method::plain;
  if (job.part != Part::losses || !loss.form || job.pair->scoring.ratio || problem.theta.prior_covariance ||
      (plain && loss.future))
    return RouteKind::full;
  if (plain && job.estimator().coordinate_shape() && loss.form->metric.is_diagonal()) return RouteKind::columns;
  const ScalarShape* shape = job.estimator().scalar_shape();
  const bool polynomial =
      shape && problem.model->scale() != Scale::unknown_covariance && (plain || pull_order(*shape) == 0);
  return polynomial || job.estimator().linear_shape() ? RouteKind::ray : RouteKind::full;
}

RouteKind choose_route(const Problem& problem, const Job& job) {
  if (problem.settings.method != Method::plain) {
    const auto [route, obstacle] = reduced_route(problem, job);
    if (route) return *route;
    if (problem.settings.method == Method::exact) {
      throw InputError(fmt::format("`exact` has no low-dimensional form for `{}` under the loss `{}`: {}; use `auto`",
                                   job.pair->rule, job.pair->loss, obstacle));
    }
  }
  return vector_route_of(problem, job);
}

/// Of a quantity that grows like radius^power at the target, in k dimensions.
Tail tail_of(double power, Index k) {
  const auto dimension = static_cast<double>(k);
  if (dimension + power <= 0) return Tail::infinite_mean;
  return dimension + 2 * power <= 0 ? Tail::infinite_variance : Tail::light;
}

void find_tails(Job& job) {
  const ScalarShape* shape = job.estimator().scalar_shape();
  const Loss& loss = job.loss();
  if (!shape || loss.function || (loss.form && loss.form->b > 0)) return;
  const double order = shape->profile.order;
  job.loss_tail = tail_of(job.part == Part::bias ? 2 * order - 1 : 4 * order - 2, shape->k);
  job.sure_tail = std::max(job.loss_tail, tail_of(2 * order - 2, shape->k));
}

void assign_slots(const Problem& problem, Job& job) {
  const auto wants = [&](Measure measure) { return std::ranges::count(job.measures, measure) > 0; };
  const Traits& traits = job.estimator().traits();
  const bool sampled = problem.settings.method == Method::automatic && job.route != RouteKind::closed_form &&
                       job.route != RouteKind::coordinates;
  const ScalarShape* shape = job.estimator().scalar_shape();
  const bool finite_sure = job.sure_tail != Tail::infinite_mean;
  // Stein's identity also holds for the quadratic form inside a Kullback–Leibler loss.
  const bool stein =
      (job.loss().quadratic || (job.loss().form && job.loss().form->b == 0 && !job.pair->scoring.corrects_flat())) &&
      (problem.model->scale() == Scale::known || job.loss().invariant) && traits.continuous && traits.sure_helps;
  Slots& slots = job.slots;
  if (wants(Measure::sure) && finite_sure) slots.sure = slots.count++;
  job.stein_control = sampled && stein && finite_sure;
  if ((wants(Measure::sure_bias) && finite_sure) || job.stein_control) slots.sure_bias = slots.count++;
  if (wants(Measure::posterior_loss)) slots.posterior = slots.count++;
  if (sampled && !job.loss().function) slots.mle = slots.count++;
  if (sampled && (job.route == RouteKind::radial || (shape && pull_order(*shape) > 0))) slots.weight = slots.count++;
}

Job make_job(const Problem& problem, const Pair& pair, Part part, std::vector<Measure> measures) {
  const Model& model = *problem.model;
  Job job{&pair, part, RouteKind::full, std::move(measures), pair.scoring.loss.entries};
  if (part == Part::coverage) std::erase_if(job.entries, [](Entry e) { return e.i != e.j; });
  job.route = choose_route(problem, job);
  if (job.route == RouteKind::full && (job.estimator().traits().local || pair.scoring.ratio))
    job.resolution = quadrature_accuracy(problem.settings) / 4;
  job.is_rough = job.route == RouteKind::ray && problem.settings.method == Method::plain;
  if (job.is_rough && job.estimator().scalar_shape()) job.resolution = Curve::kRoughError;
  find_tails(job);
  if (part == Part::losses) assign_slots(problem, job);
  job.mle_risks.setZero(job.components());
  if (job.loss().form) job.mle_risks[0] = mle_risk(model, *job.loss().form);
  for (Index c = 0; const Entry& entry : job.entries) job.mle_risks[c++] = model.covariance()(entry.i, entry.j);
  job.columns = job.components() * job.slots.count;
  if (part == Part::bias && job.route == RouteKind::radial)
    job.columns = 1 + job.components();  // the bias's length, and its weights
  if (part == Part::bias && job.route == RouteKind::full) job.columns = model.length();  // the mean error
  return job;
}

/// Estimators are set against an estimator, and predictors against a predictor.
void assign_baselines(const std::vector<std::string>& names, std::vector<Job>& jobs) {
  const auto class_of = [](const Job& job) {
    return std::pair(std::string_view(job.pair->loss), job.pair->is_predictor);
  };
  std::map<std::pair<std::string_view, bool>, std::size_t> baselines;
  for (std::size_t j = 0; j < jobs.size(); ++j) {
    if (jobs[j].part == Part::losses && std::ranges::count(names, jobs[j].pair->rule) > 0)
      baselines[class_of(jobs[j])] = j;
  }
  for (Job& job : jobs) {
    const auto found = baselines.find(class_of(job));
    if (found != baselines.end() && job.part == Part::losses && &jobs[found->second] != &job)
      job.baseline = found->second;
  }
}

}  // namespace

std::vector<Job> plan_jobs(const Problem& problem) {
  const auto wants = [&](Measure measure) { return problem.settings.measures.contains(measure); };
  std::vector<Job> jobs;
  for (const Pair& pair : problem.pairs) {
    const Loss& loss = pair.scoring.loss;
    const bool posterior = loss.quadratic && pair.scoring.estimator->traits().posterior_mean;
    const bool sure = loss.quadratic && (problem.model->scale() == Scale::known || loss.invariant);
    std::vector measures{Measure::risk};
    if (sure && wants(Measure::sure)) measures.push_back(Measure::sure);
    if (sure && wants(Measure::sure_bias)) measures.push_back(Measure::sure_bias);
    if (posterior && wants(Measure::posterior_loss)) measures.push_back(Measure::posterior_loss);
    jobs.push_back(make_job(problem, pair, Part::losses, std::move(measures)));
    if (loss.quadratic && !problem.theta.prior_covariance && wants(Measure::squared_bias)) {
      jobs.push_back(make_job(problem, pair, Part::bias, {Measure::squared_bias}));
    }
    if (posterior && !loss.entries.empty() && wants(Measure::coverage))
      jobs.push_back(make_job(problem, pair, Part::coverage, {Measure::coverage}));
  }
  assign_baselines(problem.settings.baselines, jobs);
  return jobs;
}

Index rows_of_point(std::span<const Job> jobs) {
  Index rows = 0;
  for (const Job& job : jobs) rows += job.components() * (std::ssize(job.measures) + (job.baseline ? 1 : 0));
  return rows;
}

std::string method_label(Method method, RouteKind route) {
  if (method != Method::automatic) return std::string(kMethodNames.at(static_cast<std::size_t>(method)));
  constexpr std::array kLabels{"closed-form", "sobol-radial", "sobol-coordinates", "sobol", "sobol", "sobol"};
  return kLabels.at(static_cast<std::size_t>(route));
}

}  // namespace riskcurve
