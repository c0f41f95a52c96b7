#pragma once

#include <oneapi/tbb/collaborative_call_once.h>

#include "core/numerics/panels.hpp"

namespace riskcurve {

/// A costly value that is made when first asked for. Threads that ask meanwhile help with its parallel loops.
template <class Value>
class Lazy {
 public:
  template <class Make>
  const Value& get(Make make) const {
    tbb::collaborative_call_once(once_, [&] {
      const OpenToHelpers open;
      value_ = make();
    });
    return value_;
  }

 private:
  mutable tbb::collaborative_once_flag once_;
  mutable Value value_;
};

}  // namespace riskcurve
