#include "core/engine/routes/pole.hpp"

#include "core/numerics/pack.hpp"

namespace riskcurve {

int pull_order(const ScalarShape& shape) {
  const double s = shape.profile.order, k = static_cast<double>(shape.k);
  // The worst power of the radius, in SURE or in the loss, that still has a mean.
  double power = std::min(4 * s - 2, 2 * s - 2);
  if (k + power <= 0) power = 4 * s - 2;
  if (!shape.spherical || k + power <= 0 || k + 4 * power > 0)
    return 0;  // with a fourth moment, the se is sound as it is
  return std::min(4, static_cast<int>(std::ceil(-power / (2 * (k + power)))));
}

void pull_toward_pole(int order, Index k, Index lanes, const double* distance, const double* overlap, double* factor,
                      double* weight) {
  for (Index i = 0; i < lanes; i += kPackSize) {
    const Pack s = load(distance + i), inverse = 1 / (s + 1);
    Pack c = splat(1), volume = splat(1);
    for (int j = 0; j < order; ++j) c *= s * inverse;
    for (Index j = 0; j < k; ++j) volume *= c;
    const Pack log_ratio = (1 - c) * (load(overlap + i) - (1 - c) * s / 2);
    store(factor + i, c);
    store(weight + i, exponential(log_ratio) * volume * (1 + 2.0 * order * inverse));
  }
}

}  // namespace riskcurve
