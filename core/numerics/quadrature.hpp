#pragma once

#include <functional>
#include <vector>

#include "core/numerics/block.hpp"

namespace riskcurve {

struct Node {
  double at, weight;
};
using Rule = std::vector<Node>;

/// The Gauss–Legendre rule on (0, 1), of at most 64 nodes.
const Rule& gauss_legendre(int order);

/// The edges of panels that cover [low, high], end at each break inside it, and are at most `width` wide.
std::vector<double> panel_edges(double low, double high, double width, const std::vector<double>& breaks = {});

/// A copy of a rule on (0, 1) in each panel.
Rule composite(const std::vector<double>& edges, const Rule& unit);

/// The Gauss rules of a discrete measure: n nodes that match its first 2n moments.
class GaussFamily {
 public:
  explicit GaussFamily(const Rule& measure);
  /// Empty if the measure has too few atoms.
  Rule rule(int order);

 private:
  double mass_ = 0;
  Vector at_, next_;
  std::vector<Vector> basis_;            // Lanczos's, as far as has been needed
  std::vector<double> centres_, links_;  // the Jacobi matrix
};

/// log Σ exp.
double log_sum(const Vector& logs);

/// One node of a rule over the real line, with the logs of several integrands there.
struct LogNode {
  double at, log_weight;
  Vector log_values;
};

/// Where integrands over the real line have their features. Outside [low, high] they fall exponentially or faster.
struct Core {
  double low, high;
  double panel_width = 2;
  std::vector<double> breaks;
};

/// A rule that integrates each exp(log_integrands(u)) to about 1e-11, however narrow its peak. Gauss–Kronrod panels are
/// split until they agree with their Gauss rules; throws RunError if they never do.
std::vector<LogNode> adaptive_rule(const std::function<Vector(double)>& log_integrands, const Core& core);

/// The log of each integral.
Vector log_integrals(const std::vector<LogNode>& rule);

}  // namespace riskcurve
