#pragma once

#include "core/engine/engine.hpp"
#include "simulators/store/folder.hpp"
#include "simulators/study/results.hpp"

namespace riskcurve {

/// What run.json holds.
struct RunRecord {
  static constexpr int kFormat = 1;

  Results outline;  // without its rows
  Shard shard;
  std::vector<std::size_t> rows_of_cell;
  Files hashes;  // of the table and the batch means
};

/// `reused` is the share of the work that an earlier run had saved.
std::string to_json(const Results& results, const Shard& shard, const Files& tables, double reused);

/// Throws InputError unless `folder` holds a finished run or shard.
RunRecord read_record(const std::filesystem::path& folder);

}  // namespace riskcurve
