#pragma once

#include "simulators/store/folder.hpp"
#include "simulators/study/runner.hpp"

namespace riskcurve {

/// A finished run, and its folder, which is still locked.
struct SavedRun {
  Results results;  // a shard's has no rows
  OutputFolder folder;
};

/// Runs a study in a folder, going on from whatever work is saved there, and writes its tables.
SavedRun run_in_folder(const Study& study, const std::filesystem::path& folder, RunControl control = {});

/// Writes the tables of the run that these shards make up. Throws InputError, naming any that is missing, repeated,
/// unfinished or of another study.
SavedRun merge_shards(const std::vector<std::filesystem::path>& shards, const std::filesystem::path& folder,
                      Registry registry = Registry::built_in());

/// shard-I-of-N.
std::string shard_folder_name(const std::string& index, Index count);

}  // namespace riskcurve
