#include "tests/support.hpp"

namespace riskcurve::test {

std::filesystem::path source_path(const std::string& relative) {
  return std::filesystem::path(RISKCURVE_SOURCE) / relative;
}

Study study_of(const std::string& text, const Overrides& overrides, Registry registry) {
  return Study({"study.toml", text, overrides}, std::move(registry));
}

Study config(const std::string& name, const Overrides& overrides) {
  return Study::from_file(source_path("configs/" + name + ".toml"), overrides);
}

Results results_of(const Study& study) { return Runner(study).run(); }

const Row& row_of(const Results& results, const std::string& rule, const Where& where) {
  for (const Row& row : results.rows) {
    if (row.rule == rule && row.point == where.point && row.measure == where.measure && row.loss == where.loss &&
        row.cell == where.cell)
      return row;
  }
  throw std::out_of_range("no row for " + rule);
}

bool agrees(const Estimate& estimate, double truth) {
  const bool close = std::abs(estimate.value - truth) <= 5 * estimate.se + 1e-9 * std::abs(truth);
  if (!close) MESSAGE(fmt::format("{} ± {}, and the truth is {}", estimate.value, estimate.se, truth));
  return close;
}

std::filesystem::path write_file(const TemporaryFolder& folder, const std::string& name, const std::string& text) {
  write_whole(folder.path() / name, text, folder.path() / "partial", false);
  return folder.path() / name;
}

}  // namespace riskcurve::test
