#pragma once

#include "core/engine/routes/route.hpp"

namespace riskcurve {

/// What every route works out for one component of a loss, in each lane. All but `weight` are still to be multiplied
/// by their scale, so that proportional metrics can share them.
struct LossLanes {
  Index count;
  const double* error;  // T less its offset
  double error_scale = 1;
  double scale = 1;                   // of the next three
  const double* mle = nullptr;        // the same for δ = X
  const double* moved = nullptr;      // ‖X − δ‖²
  const double* reduction = nullptr;  // tr(QR)
  const double* weight = nullptr;     // of the lane, if it is not 1
  /// Where the jobs that share unweighted `error` may keep its sums, which the first of them to need them makes.
  Sum* error_sums = nullptr;
};

/// Adds each measure that the job has a slot for.
void record_lanes(const Job& job, Index component, const LossLanes& lanes, Sum* sums);

/// The same for every entry of a matrix loss that has no other slot, where the error is noise − shift.
void record_entries(const Job& job, const Block& noise, const Block& shift, Index count, Sum* sums);

/// The same for a route that has the means themselves. They stand for `count` draws.
struct LossMeans {
  double loss, moved = 0, reduction = 0;
};
void record_means(const Job& job, Index component, const LossMeans& means, Index count, Sum* sums);

/// Adds weight · values.
void record_values(const double* values, const double* weight, Index count, Sum& sum);

}  // namespace riskcurve
