#pragma once

#include <functional>

#include "core/numerics/block.hpp"

namespace riskcurve {

/// Large matrices are cut into panels of this fixed width, so that no result depends on the number of threads.
inline constexpr Index kPanel = 192;

/// Calls task(first, count) for each panel of [from, to), in parallel.
void for_each_panel(Index from, Index to, const std::function<void(Index, Index)>& task, Index width = kPanel);

/// The value of an elementwise expression, made a panel at a time.
template <class Expression>
Matrix evaluated(const Expression& entries) {
  Matrix result(entries.rows(), entries.cols());
  for_each_panel(0, result.cols(),
                 [&](Index col, Index cols) { result.middleCols(col, cols) = entries.middleCols(col, cols); });
  return result;
}

}  // namespace riskcurve
