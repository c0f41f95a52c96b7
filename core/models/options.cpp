#include "core/models/options.hpp"

#include <fmt/format.h>

namespace riskcurve {

double Options::positive(const std::string& key) {
  const double value = number(key);
  if (!(value > 0)) refuse(key, fmt::format("must be positive, not {}", value));
  return value;
}

double Options::non_negative(const std::string& key) {
  const double value = number(key);
  if (!(value >= 0)) refuse(key, fmt::format("must be at least 0, not {}", value));
  return value;
}

Index Options::whole(const std::string& key, Index least, Index most) {
  const double value = number(key);
  if (!(value == std::floor(value) && value >= static_cast<double>(least) && value <= static_cast<double>(most))) {
    refuse(key, fmt::format("must be a whole number from {} to {}, not {}", least, most, value));
  }
  return static_cast<Index>(value);
}

void Options::exclusive(const std::string& first, const std::string& second) const {
  if (has(first) && has(second)) refuse(second, fmt::format("cannot be given together with `{}`", first));
}

}  // namespace riskcurve
