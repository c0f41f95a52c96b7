#include "simulators/analysis/compare.hpp"
#include "simulators/store/progress_log.hpp"
#include "simulators/store/saved_run.hpp"
#include "simulators/store/tables.hpp"
#include "simulators/study/text.hpp"
#include "tests/support.hpp"

namespace riskcurve::test {
namespace {

namespace fs = std::filesystem;

Progress progress_at(std::int64_t done, Index columns = 2) {
  Progress progress(3, columns);
  progress.done[1] = done;
  progress.batch(1)[1] = {0.5, static_cast<double>(done), 2};
  return progress;
}

std::int64_t done_in(const fs::path& file, std::uint64_t key, Index columns = 2) {
  Progress progress(3, columns);
  ProgressLog(file, ProgressLog::Access::read).load({key, 0}, progress);
  return progress.done[1];
}

}  // namespace

TEST_CASE("a log cut at any byte keeps its whole records, and can be written to again") {
  const TemporaryFolder folder;
  const fs::path file = folder.path() / "log";
  ProgressLog(file, ProgressLog::Access::write).save({1, 0}, progress_at(10));
  const std::size_t first = fs::file_size(file);
  ProgressLog(file, ProgressLog::Access::write).save({1, 0}, progress_at(20));
  const std::string whole = read_bytes(file, kNoLimit);
  for (std::size_t size = 0; size <= whole.size(); ++size) {
    write_file(folder, "log", whole.substr(0, size));
    ProgressLog(file, ProgressLog::Access::write).save({2, 0}, progress_at(7));
    CHECK(done_in(file, 1) == (size < first ? 0 : (size < whole.size() ? 10 : 20)));
    CHECK(done_in(file, 2) == 7);
  }
  std::string flipped = whole;
  flipped[whole.size() - 20] ^= 1;
  CHECK(done_in(write_file(folder, "log", flipped), 1) == 10);
}

TEST_CASE("a log does not grow with the number of saves") {
  const TemporaryFolder folder;
  ProgressLog log(folder.path() / "log", ProgressLog::Access::write);
  log.save({2, 0}, progress_at(7));
  for (int done = 1; done <= 100; ++done) log.save({1, 0}, progress_at(done, 40'000));
  CHECK(fs::file_size(folder.path() / "log") < 40'000'000);
  CHECK(done_in(folder.path() / "log", 1, 40'000) == 100);
  CHECK(done_in(folder.path() / "log", 2) == 7);
}

TEST_CASE("merge refuses missing, repeated, unfinished and foreign shards by name") {
  const TemporaryFolder folder;
  const auto shard = [&](const std::string& name, Shard which, const Overrides& overrides = {}) {
    return run_in_folder(study_of(kSteinStudy, overrides), folder.path() / name, {.shard = which}).folder.path();
  };
  const fs::path a = shard("a", {0, 2}), b = shard("b", {1, 2}), torn = shard("torn", {1, 2});
  fs::remove(torn / "run.json");
  const auto refusal = [&](const std::vector<fs::path>& shards) {
    return message_of([&] { merge_shards(shards, folder.path() / "out"); });
  };
  CHECK(refusal({a}) == "missing: shard 2/2");
  CHECK(has(refusal({a, b, shard("again", {1, 2})}), "again: repeats shard 2/2"));
  CHECK(has(refusal({a, torn}), "torn: the run is unfinished"));
  CHECK(has(refusal({a, shard("foreign", {1, 2}, {"run.seed=2"})}), "foreign: is not of the same study"));
  CHECK(has(refusal({a, shard("third", {1, 3})}), "third: is one of 3 shards"));
  CHECK_FALSE(fs::exists(folder.path() / "out"));
  CHECK(has(message_of([&] { load_results(a); }), "one shard"));
  CHECK(refusal({b, a}) == "");
}

TEST_CASE("a run stored in format 1 opens whole") {
  const Results results = load_results(source_path("tests/formats/1/run"));
  CHECK(to_csv(results.frame()) == read_bytes(source_path("tests/formats/1/run/risk.csv"), kNoLimit));
  CHECK(results.title == "Format 1");
  CHECK(row_of(results, "js", {.cell = 1}).batches.size() == 32);
  CHECK(compare(results).at(0).verdict == Dominance::dominates);
}

TEST_CASE("shards stored in format 1 merge to that run") {
  const TemporaryFolder folder;
  const Results merged =
      merge_shards({source_path("tests/formats/1/shard-1-of-2"), source_path("tests/formats/1/shard-2-of-2")},
                   folder.path())
          .results;
  const Results stored = load_results(source_path("tests/formats/1/run"));
  REQUIRE(merged.rows.size() == stored.rows.size());
  for (std::size_t i = 0; i < merged.rows.size(); ++i) CHECK(merged.rows[i].value == near(stored.rows[i].value, 1e-10));
}

TEST_CASE("a later format is refused, and so is a table that was edited") {
  const TemporaryFolder folder;
  run_in_folder(study_of(kSteinStudy), folder.path());
  write_file(folder, "risk.csv", replaced(read_bytes(folder.path() / "risk.csv", kNoLimit), "plus", "mine"));
  CHECK(has(message_of([&] { load_results(folder.path()); }), "has been changed"));
  write_file(folder, "run.json", R"({"format_version": 99})");
  CHECK(has(message_of([&] { load_results(folder.path()); }), "later riskcurve"));
}

}  // namespace riskcurve::test
