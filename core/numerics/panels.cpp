#include "core/numerics/panels.hpp"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <sys/mman.h>

#include <memory>

namespace riskcurve {

void for_each_panel(Index from, Index to, const std::function<void(Index, Index)>& task, Index width) {
  if (to - from <= width) return task(from, to - from);
  tbb::this_task_arena::isolate([&] {  // the caller may hold a lock, or its thread's scratch space
    tbb::parallel_for(
        from, to, width, [&](Index first) { task(first, std::min(width, to - first)); }, tbb::simple_partitioner());
  });
}

Matrix new_matrix(Index rows, Index cols) {
  constexpr std::size_t kHugePage = std::size_t{2} << 20U;
  Matrix matrix(rows, cols);
  void* start = matrix.data();
  std::size_t bytes = matrix.size() * sizeof(double);
  if (std::align(kHugePage, kHugePage, start, bytes)) madvise(start, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
  return matrix;
}

}  // namespace riskcurve
