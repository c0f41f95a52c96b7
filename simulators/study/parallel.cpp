#include "simulators/study/parallel.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <atomic>

#include "core/numerics/first_failure.hpp"

namespace riskcurve {

void for_each_index(std::size_t count, const std::function<void(std::size_t)>& task) {
  FirstFailure failure;
  std::atomic<std::size_t> next = 0;
  const auto threads = static_cast<int>(std::min<std::size_t>(count, tbb::this_task_arena::max_concurrency()));
  // Indices are taken in order, so an early failure is met early.
  tbb::parallel_for(0, threads, [&](int) {
    for (std::size_t i = next++; i < count && !failure.precedes(i); i = next++) failure.attempt(i, [&] { task(i); });
  });
  failure.rethrow();
}

void with_threads(int threads, const std::function<void()>& work) {
  if (threads == 0) return work();
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
  tbb::task_arena(threads).execute(work);
}

}  // namespace riskcurve
