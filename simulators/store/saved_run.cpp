#include "simulators/store/saved_run.hpp"

#include <fmt/format.h>

#include <span>

#include "core/numerics/errors.hpp"
#include "simulators/store/progress_log.hpp"
#include "simulators/store/run_record.hpp"
#include "simulators/store/tables.hpp"
#include "simulators/study/text.hpp"

namespace riskcurve {
namespace {

namespace fs = std::filesystem;

fs::path log_path(const fs::path& folder) { return folder / OutputFolder::kWorkFolder / "progress.bin"; }

/// An earlier run's results go at once, so that an unfinished run never looks finished. Its saved work stays.
OutputFolder cleared_folder(const fs::path& path) {
  const std::vector<std::string> names{"run.json", "risk.csv", "batches.npy"};
  OutputFolder folder(path, names);
  folder.clear(names);
  return folder;
}

void write_results(OutputFolder& folder, const Results& results, const Shard& shard, double reused) {
  const bool durable = results.seconds > 1;  // else redoing the run is quicker than waiting for the disk
  const Files tables = shard.count == 1 ? table_files(results) : Files();
  Files record;
  for_each_index(2, [&](std::size_t task) {
    if (task == 0) folder.write(tables, durable);
    if (task == 1) record["run.json"] = to_json(results, shard, tables, reused);
  });
  folder.write(record, durable);  // last: it marks the run as finished
}

class ShardLogs final : public WorkStore {
 public:
  explicit ShardLogs(const std::vector<fs::path>& shards) {
    for (const fs::path& shard : shards) {
      if (!fs::exists(log_path(shard)))
        throw InputError(log_path(shard).string() + ": is missing; copy each shard's whole folder");
      logs_.push_back(std::make_unique<ProgressLog>(log_path(shard), ProgressLog::Access::read));
    }
  }
  void load(const Fingerprint& key, Progress& progress) override {
    for (const auto& log : logs_) log->load(key, progress);
  }
  void save(const Fingerprint& /*key*/, const Progress& /*progress*/) override {}

 private:
  std::vector<std::unique_ptr<ProgressLog>> logs_;
};

/// Returns the first shard's record, with the time of them all.
RunRecord require_whole_set(const std::vector<fs::path>& shards) {
  RunRecord first = read_record(shards.front());
  std::map<Index, fs::path> seen{{first.shard.index, shards.front()}};
  for (const fs::path& shard : std::span(shards).subspan(1)) {
    const RunRecord record = read_record(shard);
    const auto refuse = [&](const std::string& reason) { throw InputError(shard.string() + ": " + reason); };
    if (record.outline.identity != first.outline.identity)
      refuse(fmt::format("is not of the same study, seed, inputs and version as {}", shards.front().string()));
    if (record.shard.count != first.shard.count)
      refuse(fmt::format("is one of {} shards, and {} is one of {}", record.shard.count, shards.front().string(),
                         first.shard.count));
    if (const auto [other, added] = seen.emplace(record.shard.index, shard); !added) {
      refuse(fmt::format("repeats shard {}/{}, which {} is too", record.shard.index + 1, record.shard.count,
                         other->second.string()));
    }
    first.outline.seconds += record.outline.seconds;
  }
  std::vector<std::string> missing;
  for (Index i = 0; i < first.shard.count; ++i) {
    if (!seen.contains(i)) missing.push_back(fmt::format("{}/{}", i + 1, first.shard.count));
  }
  if (!missing.empty()) throw InputError("missing: shard " + joined(missing, ", "));
  return first;
}

}  // namespace

std::string shard_folder_name(const std::string& index, Index count) {
  return fmt::format("shard-{}-of-{}", index, count);
}

SavedRun run_in_folder(const Study& study, const fs::path& folder, RunControl control) {
  const Runner runner(study);
  OutputFolder output = cleared_folder(folder);
  ProgressLog log(log_path(folder), ProgressLog::Access::write);
  control.store = &log;
  Results results = runner.run(control);
  write_results(output, results, control.shard, log.reused());
  return {std::move(results), std::move(output)};
}

SavedRun merge_shards(const std::vector<fs::path>& shards, const fs::path& folder, Registry registry) {
  const RunRecord first = require_whole_set(shards);
  for (const fs::path& shard : shards) {
    if (std::error_code error; fs::equivalent(shard, folder, error))
      throw InputError(folder.string() + ": is one of the shards; merge into another folder");
  }
  const Study study(first.outline.source, std::move(registry));
  const Runner runner(study);
  if (runner.identity() != first.outline.identity) {
    throw InputError(shards.front().string() +
                     ": was run by another version of riskcurve or of a plug-in; merge with the same one");
  }
  ShardLogs logs(shards);
  Results results = runner.run({.store = &logs, .only_stored = true});
  results.seconds += first.outline.seconds;
  OutputFolder output = cleared_folder(folder);
  write_results(output, results, {}, 1);
  return {std::move(results), std::move(output)};
}

}  // namespace riskcurve
