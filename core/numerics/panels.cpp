#include "core/numerics/panels.hpp"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

namespace riskcurve {

void for_each_panel(Index from, Index to, const std::function<void(Index, Index)>& task, Index width) {
  if (to - from <= width) return task(from, to - from);
  tbb::this_task_arena::isolate([&] {  // the caller may hold a lock, or its thread's scratch space
    tbb::parallel_for(
        from, to, width, [&](Index first) { task(first, std::min(width, to - first)); }, tbb::simple_partitioner());
  });
}

}  // namespace riskcurve
