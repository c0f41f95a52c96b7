#pragma once

#include <algorithm>
#include <numeric>

#include "core/numerics/block.hpp"

namespace riskcurve {

/// The indices below `count`, by ascending key.
template <class Key>
std::vector<Index> order_by(Index count, Key key) {
  std::vector<Index> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, key);
  return order;
}

}  // namespace riskcurve
