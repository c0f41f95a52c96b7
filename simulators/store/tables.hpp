#pragma once

#include "simulators/store/folder.hpp"
#include "simulators/study/results.hpp"

namespace riskcurve {

/// risk.csv and batches.npy.
Files table_files(const Results& results);

/// Puts the risk table in place of the one that a user keeps.
void update_table(const std::filesystem::path& file, const Results& results);

/// The finished run in a folder, batch means and all. Throws InputError.
Results load_results(const std::filesystem::path& folder);

}  // namespace riskcurve
