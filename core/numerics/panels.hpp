#pragma once

#include <functional>

#include "core/numerics/block.hpp"

namespace riskcurve {

/// Large matrices are cut into panels of this fixed width, so that no result depends on the number of threads.
inline constexpr Index kPanel = 192;

/// Calls task(first, count) for each panel of [from, to), in parallel. If some throw, the first one's exception is
/// passed on. A thread that waits here takes no other work, since it may hold a lock or its scratch space.
void for_each_panel(Index from, Index to, const std::function<void(Index, Index)>& task, Index width = kPanel);

/// The same for each index. `together` of them make one task.
void for_each_task(Index count, const std::function<void(Index)>& task, Index together = 1);

/// While it lives, this thread's loops are left to an isolation that the caller has made, so that others in it can
/// join.
class OpenToHelpers {
 public:
  OpenToHelpers();
  OpenToHelpers(const OpenToHelpers&) = delete;
  OpenToHelpers& operator=(const OpenToHelpers&) = delete;
  ~OpenToHelpers();

 private:
  bool before_;
};

/// The value of an elementwise expression, made a panel at a time.
template <class Expression>
Matrix evaluated(const Expression& entries) {
  Matrix result(entries.rows(), entries.cols());
  for_each_panel(0, result.cols(),
                 [&](Index col, Index cols) { result.middleCols(col, cols) = entries.middleCols(col, cols); });
  return result;
}

}  // namespace riskcurve
