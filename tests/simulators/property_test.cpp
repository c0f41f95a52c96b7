#include <rapidcheck.h>

#include "core/numerics/dense.hpp"
#include "simulators/store/saved_run.hpp"
#include "simulators/store/tables.hpp"
#include "simulators/study/sheet.hpp"
#include "tests/support.hpp"

namespace riskcurve::test {
namespace {

std::string list_of(const Vector& values) {
  return fmt::format("[{}]", fmt::join(values.data(), values.data() + values.size(), ","));
}

std::string rows_of(const Matrix& matrix) {
  std::vector<std::string> rows(matrix.rows());
  for (Index i = 0; i < matrix.rows(); ++i) rows[i] = list_of(matrix.row(i).transpose());
  return fmt::format("[{}]", fmt::join(rows, ","));
}

Matrix arbitrary(Index rows, Index cols) {
  Matrix matrix(rows, cols);
  for (double& entry : matrix.reshaped())
    entry = *rc::gen::noShrink(rc::gen::resize(100, rc::gen::inRange(-1000, 1000))) / 500.0;
  return matrix;
}

/// One problem, seen through x → map·x.
Results mapped_problem(const Matrix& map, const Matrix& root, const Matrix& weights, const Matrix& vectors) {
  const auto gram = [&](const Matrix& a) { return rows_of(product(product(map, a), product(map, a).transpose())); };
  const Matrix moved = product(map, vectors);
  return results_of(fmt::format(
      R"(
model.covariance = {}
theta.points = [{}]
estimator.js = {{ kind = "james-stein", positive_part = true, toward = {} }}
estimator.hb = {{ kind = "hierarchical", toward = {{ regressors = {} }} }}
estimator.eb = {{ kind = "empirical-bayes", toward = {{ regressors = {} }} }}
loss.squared = {{ kind = "quadratic", weights = {} }}
loss.invariant = {{ kind = "divergence", beta = 0.4 }}
run.replications = 4096)",
      gram(root), list_of(moved.col(0)), list_of(moved.col(1)), list_of(moved.col(2)), list_of(moved.col(2)),
      rows_of(product(product(map, weights), product(map, weights).transpose()) / map.col(0).squaredNorm())));
}

}  // namespace

TEST_CASE("a change of units, or a rotation of the whole problem, changes the risk only as it should") {
  CHECK(rc::check([] {
    const Matrix identity = Matrix::Identity(5, 5), root = arbitrary(5, 5) / 4 + 2 * identity,
                 weights = arbitrary(5, 5), vectors = arbitrary(5, 3);
    const double unit = std::pow(10.0, *rc::gen::resize(100, rc::gen::inRange(-8, 9)));
    const Results plain = mapped_problem(identity, root, weights, vectors),
                  scaled = mapped_problem(unit * identity, root, weights, vectors);
    const Results rotated = mapped_problem(thin_qr(arbitrary(5, 5)).q, root, weights, vectors);
    for (std::size_t i = 0; i < plain.rows.size(); ++i) {
      const Row& row = plain.rows[i];
      RC_ASSERT(std::abs(scaled.rows[i].value / (row.loss == "squared" ? unit * unit : 1) - row.value) <
                0.05 * row.se + 1e-5 * row.value);
      RC_ASSERT(std::abs(rotated.rows[i].value - row.value) < 6 * std::hypot(row.se, rotated.rows[i].se));
    }
  }));
}

TEST_CASE("any number and any label survive a table") {
  CHECK(rc::check([](double number) {
    const auto label = *rc::gen::container<std::string>(rc::gen::elementOf(std::string("a1=+-@,;\t\"' #\n.")));
    const Sheet sheet("t", to_csv(Frame::of({"number", "label", "end"}, {{number, label, "x"}})));
    RC_ASSERT(sheet.number(1, 0) == number);
    RC_ASSERT(std::string(without_guard(sheet.cell(1, 1))) == label);
  }));
}

TEST_CASE("any split into shards merges to the table of one run, which reads back whole") {
  CHECK(rc::check([] {
    const auto count = *rc::gen::element<Index>(2, 3, 5, 7, 40);
    const Overrides overrides{
        "run.method=" + *rc::gen::element<std::string>("auto", "plain", "exact"),
        *rc::gen::element<std::string>("run.replications=5000", "run.replications=37", "run.tolerance=0.03"),
        *rc::gen::element<std::string>("run.seed=4", "sweep.model.p=[3, 8]"), "run.baseline=mle",
        "estimator.soft.kind=soft-threshold"};
    const Study study = study_of(kSteinStudy, overrides);
    const TemporaryFolder folder;
    std::vector<std::filesystem::path> shards(count);
    for (Index i = 0; i < count; ++i)
      shards[i] = run_in_folder(study, folder.path() / std::to_string(i), {.shard = {i, count}}).folder.path();
    merge_shards(shards, folder.path());
    RC_ASSERT(table_files(load_results(folder.path())) == table_files(results_of(study)));
  }));
}

}  // namespace riskcurve::test
