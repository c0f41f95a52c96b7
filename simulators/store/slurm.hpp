#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace riskcurve {

struct SlurmJob {
  std::filesystem::path program, study, out;
  int shards;
  std::vector<std::string> overrides, plugins, sbatch_options;
};

/// A shell script that submits the shards as a job array, and a merge that waits for them all.
std::string slurm_script(const SlurmJob& job);

/// Runs that script, and returns what it says.
std::string submit_to_slurm(const SlurmJob& job);

}  // namespace riskcurve
