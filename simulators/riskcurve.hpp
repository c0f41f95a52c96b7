#pragma once

// All that a plug-in needs. docs/extending.md is its manual.

#include "core/estimators/shapes/black_box.hpp"
#include "core/estimators/shapes/coordinate.hpp"
#include "core/estimators/shapes/scalar.hpp"
#include "core/numerics/errors.hpp"
#include "core/numerics/pack.hpp"
#include "simulators/study/registry.hpp"
