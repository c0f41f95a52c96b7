#include "core/engine/summary.hpp"

#include "core/engine/control_variates.hpp"

namespace riskcurve {
namespace {

int slot_of(const Slots& slots, Measure measure) {
  if (measure == Measure::sure) return slots.sure;
  if (measure == Measure::sure_bias) return slots.sure_bias;
  return measure == Measure::posterior_loss ? slots.posterior : 0;
}

std::vector<double> as_list(const Vector& values) { return {values.begin(), values.end()}; }

class Totals {
 public:
  explicit Totals(const std::vector<Progress>& stretches)
      : stretches_(stretches), counts_(Vector::Zero(stretches.front().batches())) {
    for (const Progress& stretch : stretches) {
      for (Index b = 0; b < counts_.size(); ++b) counts_[b] += static_cast<double>(stretch.done[b]);
    }
  }

  std::int64_t replications() const { return static_cast<std::int64_t>(counts_.sum()); }
  Index batches() const { return counts_.size(); }

  Vector batch_means(Index column) const {
    Vector means(counts_.size());
    for (Index b = 0; b < means.size(); ++b) {
      const double origin = stretches_.front().batch(b)[column].shift;
      double sum = 0;
      for (const Progress& stretch : stretches_) {
        const Sum& part = stretch.batch(b)[column];
        sum += part.sum + static_cast<double>(stretch.done[b]) * (part.shift - origin);
      }
      means[b] = origin + sum / counts_[b];
    }
    return means;
  }

  /// The mean of all draws, and s/√n.
  Estimate textbook(Index column) const {
    const Vector means = batch_means(column);
    const double n = counts_.sum(), mean = means[0] + (means.array() - means[0]).matrix().dot(counts_) / n;
    double squares = 0;
    for (const Progress& stretch : stretches_) {
      for (Index b = 0; b < means.size(); ++b) {
        const Sum& part = stretch.batch(b)[column];
        const double gap = part.shift - mean;
        squares += part.squares + gap * (2 * part.sum + static_cast<double>(stretch.done[b]) * gap);
      }
    }
    return {mean, std::sqrt(std::max(squares, 0.0) / (n * (n - 1))), n - 1, 0, as_list(means)};
  }

 private:
  const std::vector<Progress>& stretches_;
  Vector counts_;
};

/// A bilinear form of two means, without the bias of plugging them in: the average over pairs of different batches.
/// `own` is the form of each batch's two means, and `with_all` that of its means with the sums over all batches, both
/// ways round and halved. The batch values are the jackknife's.
Estimate unbiased_product(const Vector& own, const Vector& with_all) {
  const auto count = static_cast<double>(own.size());
  const Eigen::ArrayXd with_others = with_all - own;
  const double pairs = with_others.sum();
  return from_batches(as_list(count > 2 ? Vector(pairs / (count - 1) - (pairs - 2 * with_others) / (count - 2))
                                        : Vector(with_others + own.array() - own.mean())));
}

Estimate squared_bias(const Job& job, Index component, const Totals& totals) {
  const auto product_of = [&](Index i, Index j, double weight) {
    const Vector a = weight * totals.batch_means(i), b = totals.batch_means(j);
    return unbiased_product(a.cwiseProduct(b), (a * b.sum() + b * a.sum()) / 2);
  };
  if (job.route == RouteKind::radial) return product_of(0, 0, totals.batch_means(1 + component)[0]);
  const auto& form = job.loss().form;
  if (!form) return product_of(job.entries[component].i, job.entries[component].j, 1);
  Matrix means(job.columns, totals.batches());
  for (Index i = 0; i < job.columns; ++i) means.row(i) = totals.batch_means(i).transpose();
  const Matrix weighted = form->metric.times(means);
  return unbiased_product(weighted.cwiseProduct(means).colwise().sum().transpose(),
                          weighted.transpose().lazyProduct(Vector(means.rowwise().sum())));
}

/// If most scrambles never saw the rule differ from X, their spread says nothing of the rare draws in which it does.
/// The se then allows for 1.5 such draws, each five standard deviations off in one coordinate.
double rare_shrinkage(const Job& job, Index component, const Vector& losses, const Vector& mle_losses) {
  const double risk = std::abs(job.mle_risks[component]);
  if (2 * ((losses - mle_losses).array().abs() <= kRoundingFloor * risk).count() <= losses.size()) return 0;
  return 1.5 * risk * (1 + 25 / static_cast<double>(job.entries.empty() ? job.estimator().model().length() : 1));
}

Estimate controlled(const Job& job, Index component, Measure measure, const Totals& totals) {
  const Slots& slots = job.slots;
  const auto means = [&](int slot) { return totals.batch_means(component * slots.count + slot); };
  std::vector<Vector> controls;
  if (slots.weight >= 0) controls.emplace_back(means(slots.weight).array() - 1);
  if (slots.mle >= 0) controls.emplace_back(means(slots.mle).array() - job.mle_risks[component]);
  // `sure` and `sure_bias` are there to check Stein's identity, and so never lean on it.
  if (measure != Measure::sure && measure != Measure::sure_bias && job.stein_control)
    controls.push_back(means(slots.sure_bias));
  Estimate result = with_control_variates(means(slot_of(slots, measure)), controls);
  // With few points in a scramble, its outermost one skews it, and t intervals come out short. The factor is empirical.
  if (job.route >= RouteKind::ray) result.se *= 1 + 20 / std::sqrt(static_cast<double>(totals.replications()));
  if (job.route >= RouteKind::ray && slots.mle >= 0)
    result.se = std::hypot(result.se, rare_shrinkage(job, component, means(0), means(slots.mle)) /
                                          static_cast<double>(totals.replications()));
  return result;
}

Estimate from_quadrature(const Job& job, Index component, Measure measure, const Progress& result) {
  const Sum *values = result.batch(0), *errors = result.batch(1);
  if (job.part == Part::bias && job.route == RouteKind::radial) {
    const double weight = values[1 + component].shift, length = values[0].sum, error = errors[0].sum;
    return {weight * length * length, std::abs(weight) * error * (2 * std::abs(length) + error), kInfinity};
  }
  const Index column = component * job.slots.count + slot_of(job.slots, measure);
  return {values[column].sum, errors[column].sum, kInfinity};
}

Estimate estimate_of(const Job& job, Index component, Measure measure, Method method,
                     const std::vector<Progress>& stretches) {
  const bool of_sure = measure == Measure::sure || measure == Measure::sure_bias;
  const Tail tail = of_sure ? job.sure_tail : job.loss_tail;
  if (tail == Tail::infinite_mean) {
    const bool cross = !job.entries.empty() && job.entries[component].i != job.entries[component].j;
    return {cross ? kNaN : kInfinity, 0, kInfinity};
  }
  Estimate result;
  if (method == Method::exact) {
    result = from_quadrature(job, component, measure, stretches.front());
  } else {
    const Totals totals(stretches);
    if (job.part == Part::bias && (job.route == RouteKind::radial || job.route == RouteKind::full)) {
      result = squared_bias(job, component, totals);
    } else {
      result = method == Method::plain ? totals.textbook(component * job.slots.count + slot_of(job.slots, measure))
                                       : controlled(job, component, measure, totals);
    }
    result.replications = totals.replications();
  }
  if (method == Method::plain) {
    if (tail == Tail::infinite_variance) result.df = 0;
    return result;
  }
  const double size =
      std::max(std::abs(result.value), measure == Measure::coverage ? 0 : std::abs(job.mle_risks[component]));
  // A relative error ε in x − δ moves a loss by about ε‖δ − θ‖·‖x − δ‖, which is less where the rule gains much.
  const bool through_estimate =
      measure == Measure::risk && job.entries.empty() && job.loss().form && !job.pair->scoring.ratio;
  const double exposed = through_estimate ? std::sqrt(std::abs(result.value) * size) : size;
  result.se = std::max({result.se, job.resolution * exposed, kRoundingFloor * size});
  return result;
}

}  // namespace

std::vector<Estimate> summarise(const Job& job, Method method, const std::vector<Progress>& stretches) {
  std::vector<Estimate> estimates;
  for (Index c = 0; c < job.components(); ++c) {
    for (const Measure measure : job.measures) estimates.push_back(estimate_of(job, c, measure, method, stretches));
  }
  return estimates;
}

}  // namespace riskcurve
