#pragma once

#include "core/numerics/pack.hpp"

namespace riskcurve {

/// A small matrix applied to one pack of lanes, with the sums held in registers. At these sizes a general matrix
/// product spends most of its time rearranging its operands.
class PackMap {
 public:
  PackMap() = default;
  /// A column of `weights` for each output.
  explicit PackMap(const Matrix& weights)
      : inputs_(weights.rows()), tiles_(Matrix::Zero(kTile, inputs_ * (padded(weights.cols()) / kTile))) {
    for (Index out = 0; out < weights.cols(); ++out)
      tiles_.row(out % kTile).segment(out / kTile * inputs_, inputs_) = weights.col(out).transpose();
  }

  /// `out` has room for padded(outputs) packs.
  [[gnu::always_inline]] void apply(const Pack* in, Pack* out) const {
    for (const double *weights = tiles_.data(), *end = weights + tiles_.size(); weights != end; out += kTile) {
      std::array<Pack, kTile> sums{};
      for (Index i = 0; i < inputs_; ++i, weights += kTile) {
#pragma GCC unroll 8
        for (Index t = 0; t < kTile; ++t) sums[t] += in[i] * weights[t];
      }
#pragma GCC unroll 8
      for (Index t = 0; t < kTile; ++t) out[t] = sums[t];
    }
  }

 private:
  static constexpr Index kTile = kLaneMultiple;
  Index inputs_ = 0;
  Matrix tiles_;
};

}  // namespace riskcurve
