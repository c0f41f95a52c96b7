#include "simulators/study/parallel.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <atomic>
#include <mutex>

namespace riskcurve {

void for_each_index(std::size_t count, const std::function<void(std::size_t)>& task) {
  std::mutex mutex;
  std::atomic<std::size_t> first_failed = count, next = 0;
  std::exception_ptr failure;
  // Indices are taken in order, so an early failure is met early.
  tbb::parallel_for(0, static_cast<int>(std::min<std::size_t>(count, tbb::this_task_arena::max_concurrency())),
                    [&](int) {
                      for (std::size_t i = next++; i < first_failed; i = next++) {
                        try {
                          task(i);
                        } catch (...) {
                          const std::lock_guard lock(mutex);
                          if (i > first_failed) continue;
                          first_failed = i;
                          failure = std::current_exception();
                        }
                      }
                    });
  if (failure) std::rethrow_exception(failure);
}

void with_threads(int threads, const std::function<void()>& work) {
  if (threads == 0) return work();
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
  tbb::task_arena(threads).execute(work);
}

}  // namespace riskcurve
