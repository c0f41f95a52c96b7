#include "simulators/analysis/check.hpp"

#include "simulators/study/text.hpp"
#include "tests/support.hpp"

namespace riskcurve::test {
namespace {

using Status = CheckedRow::Status;

CheckResult checked(const std::string& table, const Overrides& overrides = {}, bool identical = false) {
  const TemporaryFolder folder;
  return check(study_of(kSteinStudy, overrides), write_file(folder, "table.csv", table), {identical});
}

std::string table_of(const Overrides& overrides = {}) { return to_csv(results_of(kSteinStudy, overrides).frame()); }

}  // namespace

TEST_CASE("another seed or method passes, and a constant that is 2% off fails") {
  for (const int p : {3, 10, 50}) {
    const std::string model = fmt::format("model.p={}", p), table = table_of({model});
    for (const char* change : {"run.seed=2", "run.method=plain", "run.method=exact"})
      CHECK(checked(table, {model, change}).passed());
    const CheckResult off = checked(table, {model, "run.seed=2", fmt::format("estimator.js.c={}", 1.02 * (p - 2))});
    CHECK_FALSE(off.passed());
    for (const CheckedRow& row : off.rows) CHECK((row.status == Status::unchanged || row.fresh.rule == "js"));
  }
}

TEST_CASE("--identical demands every bit") {
  CHECK(checked(table_of(), {}, true).passed());
  CHECK_FALSE(checked(table_of(), {"run.seed=2"}, true).passed());
}

TEST_CASE("an inserted θ is harmless, and a removed one or a removed rule fails") {
  CHECK(checked(table_of(), {"theta.norm=[0, 0.5, 1, 2, 3, 4]"}).count(Status::unchanged) == 12);
  CHECK(checked(table_of(), {"theta.norm=[0, 1, 2.1, 4]"}).count(Status::missing) == 3);
  CHECK(checked(table_of({"estimator.gone.kind=harmonic"})).count(Status::missing) == 4);
  const std::string unequal = "model.covariance={linspace=[1, 5]}";
  CHECK(
      checked(table_of({unequal, "theta={points=['e1', 'e9']}"}), {unequal, "theta={points=['e4', 'e1', 'e5', 'e9']}"})
          .count(Status::unchanged) == 6);
}

TEST_CASE("a typed table is allowed its rounding, and no more") {
  // The positive part has the risk 1.2576 at θ = 0.
  CHECK(checked("estimator;norm;value\nplus;0;1,26\njs;0;2,0\n").passed());
  CHECK_FALSE(checked("estimator,norm,value\nplus,0,1.25\n").passed());
  CHECK_FALSE(checked("estimator,norm,value\nplus,0,1.260\n").passed());
  CHECK(has(message_of([] { checked("norm,value\n0,2\n"); }), "`estimator`"));
}

TEST_CASE("swept keys are matched, also once they are fixed") {
  const std::string table = table_of({"sweep.model.p=[5, 10]"});
  CHECK(checked(table, {"sweep.model.p=[10, 7, 5]"}).passed());
  CHECK(checked(table).count(Status::missing) == 12);
}

TEST_CASE("a plain row of infinite variance is untestable, and an infinite risk must stay so") {
  CHECK(checked(table_of({"model.p=3"}), {"model.p=3", "run.method=plain"}).count(Status::untestable) == 4);
  const Overrides plane{"model.p=2", "estimator.js.c=1", "estimator.plus.c=1"};
  CHECK(checked(table_of(plane), plane).passed());
  CHECK_FALSE(checked(table_of(plane), concatenated(plane, {"estimator.js.positive_part=true"})).passed());
}

TEST_CASE("--update writes the table, but never over another kind of file") {
  const TemporaryFolder folder;
  check(study_of(kSteinStudy), folder.path() / "new.csv", {.update = true});
  CHECK(read_bytes(folder.path() / "new.csv", kNoLimit) == table_of());
  const auto notes = write_file(folder, "notes.txt", "my notes\n");
  CHECK_THROWS_AS(check(study_of(kSteinStudy), notes, {.update = true}), InputError);
  CHECK(read_bytes(notes, kNoLimit) == "my notes\n");
}

}  // namespace riskcurve::test
