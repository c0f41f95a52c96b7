#pragma once

#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/numerics/errors.hpp"
#include "simulators/store/files.hpp"
#include "simulators/study/runner.hpp"

namespace riskcurve::test {

using Overrides = std::vector<std::string>;

/// MLE, James–Stein and its positive part at p = 10, on four points.
inline constexpr const char* kSteinStudy = R"([model]
p = 10
[theta]
norm = [0, 1, 2, 4]
[estimator.mle]
kind = "mle"
[estimator.js]
kind = "james-stein"
[estimator.plus]
kind = "james-stein"
positive_part = true
)";

std::filesystem::path source_path(const std::string& relative);
Study study_of(const std::string& text, const Overrides& overrides = {}, Registry registry = Registry::built_in());
Study config(const std::string& name, const Overrides& overrides = {});
Results results_of(const Study& study);
inline Results results_of(const std::string& text, const Overrides& overrides = {}) {
  return results_of(study_of(text, overrides));
}

struct Where {
  Index point = 0;
  Measure measure = Measure::risk;
  std::string loss = "squared";
  std::size_t cell = 0;
};
const Row& row_of(const Results& results, const std::string& rule, const Where& where = {});

/// Within five standard errors, and rounding.
bool agrees(const Estimate& estimate, double truth);
/// With no absolute floor.
inline doctest::Approx near(double value, double relative) { return doctest::Approx(value).epsilon(relative).scale(0); }

/// The message of the exception that `action` throws, or nothing.
template <class Error = InputError>
std::string message_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}
inline bool has(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

std::filesystem::path write_file(const TemporaryFolder& folder, const std::string& name, const std::string& text);

}  // namespace riskcurve::test
