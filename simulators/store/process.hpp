#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace riskcurve {

struct Finished {
  bool succeeded;
  std::string output, errors;
};

/// Runs a program from PATH, with no shell, in `folder`, where it also keeps the three streams as files.
/// Gives nothing if the program is not installed.
std::optional<Finished> run_program(std::vector<std::string> arguments, const std::string& input,
                                    const std::filesystem::path& folder);

}  // namespace riskcurve
