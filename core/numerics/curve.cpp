#include "core/numerics/curve.hpp"

namespace riskcurve {

Curve::Point Curve::at(double x) const {
  thread_local Arena spare;
  Arena arena = std::move(spare);  // taken, not shared: a curve may be defined through another's values
  Scratch scratch(arena);
  Block lanes = scratch.block(kLaneMultiple, 3);
  lanes.col(0).setConstant(x);
  evaluate(column(lanes, 0), kLaneMultiple, column(lanes, 1), column(lanes, 2), scratch);
  const Point point{lanes(0, 1), lanes(0, 2)};
  spare = std::move(arena);
  return point;
}

}  // namespace riskcurve
