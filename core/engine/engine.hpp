#pragma once

#include <atomic>

#include "core/engine/job.hpp"
#include "core/engine/sums.hpp"

namespace riskcurve {

/// Part of the key of saved work. Raise it when a change makes saved sums wrong, and not for one in rounding.
inline constexpr int kNumericsVersion = 1;

/// One of `count` equal shares of the work, from 0.
struct Shard {
  Index index = 0, count = 1;
};

struct RunControl {
  WorkStore* store = nullptr;
  Shard shard;
  /// Fail, rather than compute, if the store lacks some work.
  bool only_stored = false;
  /// When it turns true, the work so far is saved and Interrupted is thrown.
  const std::atomic<bool>* stop = nullptr;
  /// Called from any thread with each further fraction of the problem that is done.
  std::function<void(double)> advanced;
};

/// The rows of a problem, by point, then rule, then loss. A shard only fills the store, and gives none.
/// `cell` numbers the problem within its study. On one build and CPU level the result is the same at any thread count.
std::vector<Row> simulate(const Problem& problem, std::size_t cell = 0, const RunControl& control = {});

/// The same, with routes that the caller has chosen.
std::vector<Row> simulate(const Problem& problem, const std::vector<Job>& jobs, std::size_t cell,
                          const RunControl& control);

/// The instruction set that the kernels in use were built for.
std::string cpu_level();

}  // namespace riskcurve
