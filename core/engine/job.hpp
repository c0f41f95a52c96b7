#pragma once

#include <span>

#include "core/engine/problem.hpp"

namespace riskcurve {

/// How a job's expectations are taken, from the fewest dimensions to the most.
enum class RouteKind {
  closed_form,  // a linear rule's error is normal
  radial,       // one normal and one or two χ², for a rule with the symmetry of X
  coordinates,  // a sum or product of one-dimensional integrals
  ray,          // all of X, but only O(1) for each further θ
  columns,      // all of X, a few coordinates at a time
  full,         // all of X, through the estimator's kernel
};

/// A pair's measures that can share a route.
enum class Part { losses, bias, coverage };

/// Where each quantity's sum stands among a component's columns. The loss is first; −1 is absent.
struct Slots {
  int sure = -1, sure_bias = -1, posterior = -1;
  int mle = -1, weight = -1;  // control variates: the loss of δ = X, and the importance weight
  int count = 1;

  bool needs_reduction() const { return sure >= 0 || sure_bias >= 0 || posterior >= 0; }
};

/// How a quantity's tail, which comes from a pole of the rule on its target, limits its moments.
enum class Tail { light, infinite_variance, infinite_mean };

struct Job {
  const Pair* pair;
  Part part;
  RouteKind route;
  std::vector<Measure> measures;
  std::vector<Entry> entries;  // its components, for a matrix loss
  Slots slots;
  bool stein_control = false;  // whether SURE − loss is known to have mean 0, and is sampled as a control variate
  Tail loss_tail = Tail::light, sure_tail = Tail::light;
  Vector mle_risks;  // of each component; for a quadratic loss this is also SURE's constant term
  Index columns = 0;
  std::optional<std::size_t> baseline;  // the job that its `difference` is from
  bool is_rough = false;                // whether it may use Curve::rough, whose error is far below any se of `plain`
  double resolution = kRoundingFloor;   // the relative error that more draws do not remove

  const Estimator& estimator() const { return *pair->scoring.estimator; }
  const Loss& loss() const { return pair->scoring.loss; }
  /// For a job whose loss has one.
  const QuadraticForm& form() const { return *loss().form; }  // NOLINT(bugprone-unchecked-optional-access)

  Index components() const { return std::max<Index>(1, static_cast<Index>(entries.size())); }
  bool costly_calls() const { return estimator().traits().costly_calls || loss().costly_calls; }
  bool needs_work() const { return loss_tail != Tail::infinite_mean; }
};

/// The jobs of a problem, each with a route that follows from what its own rule, loss and model declare.
/// Throws InputError if the method is `exact` and a job has no low-dimensional form.
std::vector<Job> plan_jobs(const Problem& problem);

Index rows_of_point(std::span<const Job> jobs);

/// What the table's `method` column says.
std::string method_label(Method method, RouteKind route);

}  // namespace riskcurve
