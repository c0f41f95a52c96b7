#include "core/numerics/fingerprint.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <array>

namespace riskcurve {

Fingerprint& Fingerprint::add(std::string_view bytes) {
  const XXH128_hash_t part = XXH3_128bits(bytes.data(), bytes.size());
  return add(Fingerprint{part.high64, part.low64});
}

Fingerprint& Fingerprint::add(double value) {
  return add(std::string_view(reinterpret_cast<const char*>(&value), sizeof value));
}

Fingerprint& Fingerprint::add(const Fingerprint& other) {
  const std::array words{high, low, other.high, other.low};
  const XXH128_hash_t chained = XXH3_128bits(words.data(), sizeof words);
  return *this = {chained.high64, chained.low64};
}

std::string Fingerprint::hex() const { return fmt::format("{:016x}{:016x}", high, low); }

}  // namespace riskcurve
