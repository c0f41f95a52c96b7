#pragma once

#include <functional>

namespace riskcurve {

/// Calls `task` for each index in parallel. If some throw, the lowest index's exception is passed on. Unlike
/// for_each_task it is for outer loops: a thread that has run out of indices helps with the loops inside the others.
void for_each_index(std::size_t count, const std::function<void(std::size_t)>& task);

/// Runs `work` on at most this many threads, or with 0 on all that the machine has.
void with_threads(int threads, const std::function<void()>& work);

}  // namespace riskcurve
