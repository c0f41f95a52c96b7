#pragma once

#include <nanobind/nanobind.h>

#include <atomic>

#include "simulators/study/registry.hpp"

namespace riskcurve::python {

/// Adds a kind for each (name, version, function, is_loss, continuous). The caller keeps `functions` alive.
/// Once `stop` is true, a call throws Interrupted.
void add_functions(Registry& registry, const nanobind::list& functions, const std::atomic<bool>& stop);

}  // namespace riskcurve::python
