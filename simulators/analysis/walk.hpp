#pragma once

#include "simulators/analysis/observations.hpp"

namespace riskcurve {

/// Observations along rays, x = from + t · ray for t from 0 to `to`, in place of data.
struct Walk {
  std::vector<std::string> names;
  Vector from;
  std::vector<Vector> rays;
  std::vector<double> steps;

  /// The vectors are TOML, in any form that a study takes.
  Walk(const Study& study, const std::vector<std::string>& vectors, const std::string& origin, double to, int points);
  /// Ray by ray.
  Data data() const;
  /// The ray and the t of each observation.
  std::vector<std::vector<Field>> row_labels() const;
};

}  // namespace riskcurve
