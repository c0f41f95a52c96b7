#include "core/numerics/panels.hpp"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include "core/numerics/first_failure.hpp"

namespace riskcurve {
namespace {

thread_local bool open_to_helpers = false;

}  // namespace

OpenToHelpers::OpenToHelpers() : before_(std::exchange(open_to_helpers, true)) {}
OpenToHelpers::~OpenToHelpers() { open_to_helpers = before_; }

void for_each_panel(Index from, Index to, const std::function<void(Index, Index)>& task, Index width) {
  if (to <= from) return;
  if (to - from <= width) return task(from, to - from);
  FirstFailure failure;
  const auto guarded = [&](Index first) { failure.attempt(first, [&] { task(first, std::min(width, to - first)); }); };
  const auto loop = [&] { tbb::parallel_for(from, to, width, guarded, tbb::simple_partitioner()); };
  open_to_helpers ? loop() : tbb::this_task_arena::isolate(loop);
  failure.rethrow();
}

void for_each_task(Index count, const std::function<void(Index)>& task, Index together) {
  for_each_panel(
      0, count,
      [&](Index first, Index size) {
        for (Index i = first; i < first + size; ++i) task(i);
      },
      together);
}

}  // namespace riskcurve
