#pragma once

#include <vector>

#include "core/numerics/block.hpp"
#include "core/numerics/fingerprint.hpp"

namespace riskcurve {

/// Running sums of value − shift and its square. The shift is the first value, so the variance does not cancel.
struct Sum {
  double shift = kNaN, sum = 0, squares = 0;

  void add_constant(double value, Index count) {
    if (std::isnan(shift)) shift = value;
    sum += static_cast<double>(count) * (value - shift);
    squares += static_cast<double>(count) * (value - shift) * (value - shift);
  }
};

/// One job's sums at one point over one stretch of draws, in every batch. It is the unit of saving and of sharding.
struct Progress {
  std::vector<std::int64_t> done;  // the draws made in each batch
  std::vector<Sum> sums;           // batch by batch

  Progress() = default;
  Progress(Index batches, Index columns) : done(batches), sums(batches * columns), columns_(columns) {}
  Index batches() const { return static_cast<Index>(done.size()); }
  Index columns() const { return columns_; }
  Sum* batch(Index b) { return sums.data() + b * columns(); }
  const Sum* batch(Index b) const { return sums.data() + b * columns(); }

 private:
  Index columns_ = 0;
};

/// Keeps work between runs. Its keys cover all that the work depends on. Called from many threads.
class WorkStore {
 public:
  virtual ~WorkStore() = default;
  /// Replaces each batch of `progress` that it knows to be further along.
  virtual void load(const Fingerprint& key, Progress& progress) = 0;
  virtual void save(const Fingerprint& key, const Progress& progress) = 0;
};

}  // namespace riskcurve
