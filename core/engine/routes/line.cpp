#include "core/engine/routes/line.hpp"

#include "core/estimators/shapes/scalar.hpp"

namespace riskcurve {
namespace {

double dot_or_zero(const Vector& a, const Vector& b) { return a.size() > 0 && b.size() > 0 ? a.dot(b) : 0; }

Vector offset_from(const Eigen::Ref<const Vector>& theta, const Vector& centre) {
  return theta == centre ? Vector() : Vector(theta - centre);
}

void move_origin(VectorLine& line, double t) {
  if (line.origin.size() > 0) line.origin += t * line.slope;
}

}  // namespace

VectorLine VectorLine::mapped(const Operator& map) const {
  return {origin.size() > 0 ? map * origin : Vector(), slope.size() > 0 ? map * slope : Vector()};
}

Parabola Parabola::squared_length(const VectorLine& line, const Operator& metric) {
  const VectorLine image = metric.is_uniform() ? VectorLine() : line.mapped(metric);
  const VectorLine& other = metric.is_uniform() ? line : image;
  const double scale = metric.is_uniform() ? metric.multiple() : 1;
  return {scale * dot_or_zero(line.origin, other.origin), 2 * scale * dot_or_zero(line.origin, other.slope),
          scale * dot_or_zero(line.slope, other.slope)};
}

void for_each_line(const Tile& tile, const Estimator& estimator, const std::function<void(Line)>& use) {
  const ThetaSet& theta = tile.theta();
  const ScalarShape* scalar = estimator.scalar_shape();
  const LinearShape& shape = scalar ? *scalar : *estimator.linear_shape();
  const Operator identity = Operator::identity(tile.model().length());

  const auto visit = [&](const VectorLine& offset, std::vector<Line::Point> points) {
    Line line{std::move(points), scalar ? offset.mapped(scalar->to_residual.map) : VectorLine(),
              offset.mapped(shape.shrink)};
    line.distance = Parabola::squared_length(line.residual, identity);
    // A line along the target has a slope of mere rounding error, and no nearest point.
    if (line.distance.c1 != 0 && line.distance.c2 > 1e-16 * (tile.model().whiten() * offset.slope).squaredNorm()) {
      const double nearest = -line.distance.c1 / (2 * line.distance.c2);
      move_origin(line.residual, nearest);
      move_origin(line.direction, nearest);
      for (Line::Point& point : line.points) point.t -= nearest;
      line.distance = Parabola::squared_length(line.residual, identity);
    }
    use(std::move(line));
  };
  std::vector<Line::Point> points;
  for (Index i = 0; i < tile.size; ++i) {
    if (theta.is_list()) visit({offset_from(theta.listed.col(tile.first + i), shape.centre), {}}, {{i, 0}});
    points.push_back({i, theta.norms[tile.first + i]});
  }
  if (!theta.is_list()) visit({offset_from(theta.center, shape.centre), theta.direction}, std::move(points));
}

}  // namespace riskcurve
