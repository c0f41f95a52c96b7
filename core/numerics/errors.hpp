#pragma once

#include <stdexcept>

namespace riskcurve {

/// The user's input is at fault.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The input was accepted, but the work failed.
struct RunError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The caller asked for the work to stop.
struct Interrupted : std::runtime_error {
  Interrupted() : std::runtime_error("interrupted") {}
};

}  // namespace riskcurve
