#pragma once

#include "core/random/address.hpp"

namespace riskcurve {

/// Independent standard normals. Each lane is one replication, and its columns are the successive draws of its stream.
void pcg_normals(const DrawRange& range, Purpose purpose, Block out, Scratch scratch);

/// The same with uniforms on (0, 1).
void pcg_uniforms(const DrawRange& range, Purpose purpose, Block out, Scratch scratch);

}  // namespace riskcurve
