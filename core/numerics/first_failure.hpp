#pragma once

#include <atomic>
#include <cstddef>
#include <exception>
#include <limits>
#include <mutex>

namespace riskcurve {

/// Keeps the exception of the lowest-numbered task of a parallel loop, so that the message is the same on any threads.
/// If TBB saw it, it would cancel the loops inside the other tasks, which would go on with half a result.
class FirstFailure {
 public:
  bool precedes(std::size_t index) const { return index_ < index; }

  /// Skips the task if an earlier one has failed.
  template <class Task>
  void attempt(std::size_t index, Task task) {
    try {
      if (!precedes(index)) task();
    } catch (...) {
      const std::lock_guard lock(mutex_);
      if (precedes(index)) return;
      index_ = index;
      failure_ = std::current_exception();
    }
  }

  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  std::mutex mutex_;
  std::atomic<std::size_t> index_ = std::numeric_limits<std::size_t>::max();
  std::exception_ptr failure_;
};

}  // namespace riskcurve
