#pragma once

#include "simulators/study/study.hpp"

namespace riskcurve {

/// What every rule and loss of a study must satisfy, and a sentence for each failure:
///
/// - a draw's result does not depend on the other draws in its block;
/// - the reduction behind SURE is what finite differences give;
/// - a fast route gives what the full vectors give;
/// - a rule that declares itself continuous has an unbiased SURE.
std::vector<std::string> check_contract(const Study& study);

struct ExampleStudy {
  std::string kind, text;
};

/// A study for each kind in `kinds`, from its example, that exercises it under several losses and covariances.
std::vector<ExampleStudy> example_studies(const Registry& kinds);

}  // namespace riskcurve
