#include "simulators/analysis/geometry.hpp"

#include <fmt/format.h>

#include <span>

#include "core/estimators/shapes/mixture_prior.hpp"
#include "core/estimators/shapes/scalar.hpp"
#include "core/numerics/dense.hpp"
#include "core/numerics/errors.hpp"
#include "core/numerics/order.hpp"
#include "core/random/pcg.hpp"

namespace riskcurve {
namespace {

/// F, for which the squared distance from the target is ‖Fu‖², and its rank.
std::pair<Operator, Index> distance_map(const Estimator& rule) {
  const Model& model = rule.model();
  const Operator identity = Operator::identity(model.length());
  if (const ScalarShape* shape = rule.scalar_shape()) return {shape->residual, shape->k};
  const MixturePrior* prior = rule.mixture_prior();
  if (!prior) return {identity, model.length()};
  const Operator whiten = prior->spread.root().inverse();
  const Matrix flat = thin_qr(whiten.times(prior->flat)).q;
  return {identity.plus_low_rank(-flat, flat) * whiten * model.root(), model.length() - flat.cols()};
}

std::vector<Index> descending(const Vector& values) {
  return order_by(values.size(), [&](Index i) { return -values[i]; });
}

/// The prior's own scales, against X's.
double prior_scale(const Estimator& rule) {
  const MixturePrior* prior = rule.mixture_prior();
  if (!prior) return 1;
  const double variance = prior->variance.breaks.empty() ? 0 : prior->variance.breaks.back();
  const double spread = prior->proper.squaredNorm() + prior->excess.trace() + variance * prior->spread.trace() +
                        prior->common_variance * static_cast<double>(prior->centre.size());
  return std::sqrt(1 + spread / rule.model().covariance().trace());
}

}  // namespace

Matrix random_directions(Index length, Index count) {
  Arena arena;
  Scratch scratch(arena);
  Block normals = scratch.block(padded(count), length);
  pcg_normals({1, 0, 1, 0, count}, Purpose::probes, normals, scratch);
  return normals.topRows(count).matrix().transpose().colwise().normalized();
}

Geometry::Geometry(const Estimator& rule, const Operator& metric) : reach(300 * prior_scale(rule)) {
  const Model& model = rule.model();
  const Index length = model.length();
  const ScalarShape* shape = rule.scalar_shape();
  const Target* target = rule.target();
  centre = target ? target->point : Vector::Zero(length);
  if (rule.mixture_prior()) centre = rule.mixture_prior()->centre;
  if (rule.linear_shape()) centre = rule.linear_shape()->centre;
  notable = side_by_side(Vector::Ones(length), Vector::Unit(length, 0));
  if (target)
    notable = side_by_side(notable, target->regressors.leftCols(std::min<Index>(target->regressors.cols(), 4)));
  notable = model.whiten().times(notable).colwise().normalized();

  const auto [map, rank] = distance_map(rule);
  if (is_mle(rule) || ((shape ? shape->spherical : map.is_uniform()) && model.precision_multiple(metric))) {
    trace_ratio = static_cast<double>(rank);
    const Operator projection = map.transposed() * map;
    const Vector direction = projection * Vector(Vector::Unit(length, 0)),
                 other = projection * Vector(random_directions(length, 1));
    principal = direction.norm() > 1e-3 * other.norm() ? direction : other;
    principal /= (map * Vector(principal)).norm();
    return;
  }
  constexpr Index kMostDense = 4000;  // it takes two eigendecompositions
  const Operator square = map.transposed() * map;
  if (length > kMostDense && !(square.is_diagonal() && model.covariance().is_diagonal() && metric.is_diagonal())) {
    throw InputError(
        fmt::format("without a symmetry, or a diagonal problem, the limit is {} dimensions, and here there are {}",
                    kMostDense, length));
  }
  const auto [squares, axes] = square.eigenbasis();
  const std::vector<Index> by_distance = descending(squares);
  Vector lengths = Vector::Zero(length), inverses = lengths, on_target = Vector::Ones(length);
  for (const Index j : std::span(by_distance).first(rank)) {
    lengths[j] = std::sqrt(squares[j]);
    inverses[j] = 1 / lengths[j];
    on_target[j] = 0;
  }
  const Operator steps = model.root() * axes * Operator::diagonal(lengths), gain = steps.transposed() * metric * steps;
  const double total = gain.trace();
  // The target's own directions are sent below all the others.
  const auto [values, vectors] =
      (gain - Operator::diagonal(on_target) * (total > 0 ? total / static_cast<double>(rank) : 1)).eigenbasis();
  std::vector<Index> wanted = descending(values);
  wanted.resize(rank);
  if (rank > kMaxSearched) wanted.erase(wanted.begin() + 4, wanted.end() - 1);
  trace_ratio = total > 0 ? total / values[wanted.front()] : kInfinity;
  Matrix chosen = Matrix::Zero(length, std::ssize(wanted));
  for (Index j = 0; j < chosen.cols(); ++j) chosen(wanted[j], j) = 1;
  principal = (axes * Operator::diagonal(inverses) * vectors).times(chosen);
  if (shape) reach *= principal.colwise().norm().maxCoeff();
}

Matrix Geometry::to_x(const Model& model, const Matrix& whitened) const {
  return (model.root().times(whitened.transpose()).colwise() + centre).transpose();
}

Neighbourhood Geometry::everywhere(const Model& model) const {
  constexpr Index kProbes = 96;
  const Matrix directions =
      side_by_side(side_by_side(principal.col(0).normalized(), notable), random_directions(centre.size(), 4));
  const double outermost = reach * std::sqrt(static_cast<double>(centre.size()));
  Matrix whitened = Matrix::Zero(kProbes + 1, centre.size());
  for (Index i = 0; i < kProbes; ++i)
    whitened.row(i) =
        std::pow(outermost, static_cast<double>(i) / (kProbes - 1)) * directions.col(i % directions.cols()).transpose();
  return {to_x(model, whitened).transpose(), 1e-9};
}

}  // namespace riskcurve
