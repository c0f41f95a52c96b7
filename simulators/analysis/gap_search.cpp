#include "simulators/analysis/gap_search.hpp"

#include "core/estimators/shapes/coordinate.hpp"
#include "core/estimators/shapes/scalar.hpp"
#include "core/numerics/dense.hpp"
#include "simulators/analysis/observations.hpp"
#include "simulators/analysis/optimise.hpp"
#include "simulators/study/parallel.hpp"

namespace riskcurve {
namespace {

constexpr std::size_t kMostStarts = 32;
constexpr double kPlainlyNegative = 1e-3;  // of tr(QΣ)

class GapSearch {
 public:
  GapSearch(const Estimator& rule, const Kernel& kernel, const Operator& metric, const Geometry& geometry)
      : rule_(rule),
        model_(rule.model()),
        kernel_(kernel),
        metric_(metric),
        geometry_(geometry),
        size_(metric.trace_with(model_.covariance())) {}

  GapMinimum run() const {
    const Matrix directions = start_directions();
    std::vector<Minimum> starts(2 * directions.cols());
    for_each_index(directions.cols(), [&](std::size_t j) {
      std::tie(starts[2 * j], starts[2 * j + 1]) = scan(directions.col(static_cast<Index>(j)));
    });
    GapMinimum result{.complete = rule_.scalar_shape() || model_.length() <= Geometry::kMaxSearched};
    const auto finish = [&](const Minimum& minimum) {
      result.complete = result.complete && minimum.converged;
      if (!(minimum.value < std::min(result.value, -1e-8 * size_))) return;
      result.value = minimum.value;
      result.lowest = minimum.at;
    };
    for (std::size_t j = 1; j < starts.size(); j += 2) finish(starts[j]);
    if (!rule_.scalar_shape() && model_.length() <= Geometry::kMaxSearched) {
      // Once Δ is plainly negative, there is no shallow pocket to look for.
      starts = most_promising(std::move(starts), result.value < -kPlainlyNegative * size_ ? 2 : kMostStarts);
      for_each_index(starts.size(), [&](std::size_t s) { starts[s] = polish(starts[s].at); });
      for (const Minimum& minimum : starts) finish(minimum);
    }
    if (result.lowest.size() > 0) confirm(result);
    return result;
  }

 private:
  Gaps at(const Matrix& whitened, const Kernel& kernel) const {
    thread_local Arena arena;
    Scratch scratch(arena);
    const Gaps lanes =
        gaps_of(kernel, metric_,
                Observations(model_, geometry_.to_x(model_, whitened)).block(0, whitened.rows(), scratch), scratch);
    return {lanes.gap.head(whitened.rows()), lanes.moved.head(whitened.rows())};
  }

  /// It has Δ's sign, and does not fade at infinity, where descent on Δ itself would drift.
  Vector relative(const Gaps& gaps) const { return gaps.gap.array() / (gaps.moved.array() + 1e-7 * size_); }

  /// A scalar rule's Δ is linear in the eigenvalue, and so least along the first or the last eigenvector.
  Matrix start_directions() const {
    const Matrix& principal = geometry_.principal;
    if (rule_.scalar_shape()) return side_by_side(principal.leftCols(1), principal.rightCols(1));
    const Index length = model_.length(), few = length <= Geometry::kMaxSearched ? length : 4;
    const Matrix axes = model_.whiten().times(Matrix::Identity(length, few));
    Matrix all = side_by_side(side_by_side(principal.leftCols(std::min(few, principal.cols())), geometry_.notable),
                              side_by_side(axes, random_directions(length, 12)));
    all = side_by_side(all, geometry_.notable.colwise() + principal.col(0).normalized() * 1.1).colwise().normalized();
    return side_by_side(all, -all);
  }

  std::vector<double> radii() const {
    const ScalarShape* shape = rule_.scalar_shape();
    const double first = shape ? 1e-4 : 0.3, last = shape ? 1e6 : geometry_.reach, step = shape ? 1.03 : 1.25;
    std::vector<double> radii{first};
    while (radii.back() * step < last) radii.push_back(radii.back() * step);
    const auto add_break = [&](double radius) {
      radii.insert(radii.end(), {radius * (1 - 1e-9), radius * (1 + 1e-9)});
    };
    for (const double s : shape ? shape->profile.roughness.breaks : std::vector<double>()) add_break(std::sqrt(s));
    for (const double z :
         rule_.coordinate_shape() ? rule_.coordinate_shape()->roughness.breaks : std::vector<double>()) {
      if (z != 0) add_break(std::abs(z));
      if (z != 0) add_break(std::abs(z) * std::sqrt(static_cast<double>(model_.length())));
    }
    std::ranges::sort(radii);
    return radii;
  }

  /// Along one ray: the least relative gap, and the least gap.
  std::pair<Minimum, Minimum> scan(const Vector& direction) const {
    const auto along = [&](const Vector& steps) {
      Gaps all{Vector(steps.size()), Vector(steps.size())};
      for (Index first = 0; first < steps.size(); first += kLaneMultiple) {
        const Index count = std::min(kLaneMultiple, steps.size() - first);
        const Gaps part = at(steps.segment(first, count) * direction.transpose(), kernel_);
        all.gap.segment(first, count) = part.gap;
        all.moved.segment(first, count) = part.moved;
      }
      return all;
    };
    const std::vector<double> grid = radii();
    Vector steps = Eigen::Map<const Vector>(grid.data(), std::ssize(grid));
    Gaps gaps = along(steps);
    Index best = 0;
    const double least_relative = relative(gaps).minCoeff(&best);
    const Minimum start{steps[best] * direction, least_relative};
    Minimum lowest{.converged = gaps.gap.allFinite()};
    for (int zoom = rule_.scalar_shape() ? 4 : 0;; --zoom) {
      if (const double value = gaps.gap.minCoeff(&best); value < lowest.value)
        lowest = {steps[best] * direction, value, lowest.converged};
      if (zoom == 0) return {start, lowest};
      steps = Vector::LinSpaced(16, steps[std::max<Index>(best - 1, 0)], steps[std::min(best + 1, steps.size() - 1)])
                  .eval();
      gaps = along(steps);
    }
  }

  /// The best by each of the two measures, passing over those that symmetry makes the same.
  static std::vector<Minimum> most_promising(std::vector<Minimum> all, std::size_t by_relative_gap) {
    std::vector<Minimum> chosen;
    for (const std::size_t measure : {0, 1}) {
      std::vector<Minimum> ranked;
      for (std::size_t j = measure; j < all.size(); j += 2) {
        if (std::isfinite(all[j].value) && (measure == 0 || all[j].value < 0)) ranked.push_back(std::move(all[j]));
      }
      std::ranges::stable_sort(ranked, {}, &Minimum::value);
      ranked.erase(std::unique(ranked.begin(), ranked.end(),
                               [](const Minimum& a, const Minimum& b) {
                                 return std::abs(a.value - b.value) <= 1e-9 * std::abs(a.value);
                               }),
                   ranked.end());
      ranked.resize(std::min(ranked.size(), measure == 0 ? by_relative_gap : kMostStarts / 4));
      chosen = concatenated(std::move(chosen), ranked);
    }
    return chosen;
  }

  Minimum polish(const Vector& start) const {
    const BatchFunction gap = [&](const Matrix& whitened) { return at(whitened, kernel_).gap; };
    // Off the ray, which may be a saddle.
    Minimum minimum{start + 0.02 * start.norm() * random_directions(start.size(), 1), 0, true};
    if (!(gap(minimum.at.transpose())[0] < -kPlainlyNegative * size_))
      minimum = descend([&](const Matrix& whitened) { return relative(at(whitened, kernel_)); }, minimum.at,
                        geometry_.reach, 1);
    if (minimum.value > 0) return minimum;
    // The relative gap is often least at infinity, and Δ itself nearer in on the same ray.
    const Minimum on_ray = scan(minimum.at.normalized()).second;
    const double here = gap(minimum.at.transpose())[0], lowest = std::min(here, on_ray.value);
    if (lowest > -1e-12 * size_) return {minimum.at, lowest, minimum.converged};
    return descend(gap, on_ray.value < here ? on_ray.at : minimum.at, geometry_.reach, -lowest);
  }

  /// Takes the value from a quadrature made for that x, and sees whether it keeps falling toward 0 or infinity.
  void confirm(GapMinimum& result) const {
    Matrix whitened(5, model_.length());
    for (Index i = 0; const double factor : {1.0, 0.1, 0.01, 10.0, 100.0})
      whitened.row(i++) = factor * result.lowest.transpose();
    const Matrix x = geometry_.to_x(model_, whitened);
    const Vector gap = at(whitened, *rule_.kernel({{metric_}, {}, {x.transpose(), 0}})).gap;
    const auto keeps_falling = [&](Index i) {
      return gap[0] < 0 && gap[i] < 1.2 * gap[0] && gap[i + 1] < 1.2 * gap[i];
    };
    result.value = keeps_falling(1) || keeps_falling(3) ? -kInfinity : std::min(gap[0], 0.0);
    if (std::isfinite(result.value)) result.witness = x.row(0).transpose();
  }

  const Estimator& rule_;
  const Model& model_;
  const Kernel& kernel_;
  const Operator& metric_;
  const Geometry& geometry_;
  double size_;
};

}  // namespace

Gaps gaps_of(const Kernel& kernel, const Operator& metric, const Observed& observed, Scratch scratch) {
  const Index lanes = observed.x.rows();
  KernelOutput out({.metrics = {metric}}, lanes, observed.x.cols(), scratch);
  kernel.apply(observed, out, scratch);
  Block moved = scratch.block(lanes, 1);
  metric.quadratic_form(out.shift, moved.data(), scratch);
  return {2 * out.traces - moved, moved};
}

GapMinimum minimise_gap(const Estimator& rule, const Kernel& kernel, const Operator& metric, const Geometry& geometry) {
  return GapSearch(rule, kernel, metric, geometry).run();
}

}  // namespace riskcurve
