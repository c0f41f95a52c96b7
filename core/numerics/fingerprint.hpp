#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

namespace riskcurve {

/// A 128-bit hash of everything that was added, in order.
struct Fingerprint {
  std::uint64_t high = 0, low = 0;

  Fingerprint& add(std::string_view bytes);
  Fingerprint& add(double value);
  Fingerprint& add(const Fingerprint& other);
  std::string hex() const;
  auto operator<=>(const Fingerprint&) const = default;
};

}  // namespace riskcurve
