// time_library COMMAND OPERAND... does a command's work through the C++ API, and prints its least time in seconds and
// its peak memory in kB.
#include <chrono>
#include <fstream>
#include <iostream>

#include "simulators/analysis/check.hpp"
#include "simulators/analysis/compare.hpp"
#include "simulators/analysis/estimate.hpp"
#include "simulators/analysis/minimax.hpp"
#include "simulators/report/report.hpp"
#include "simulators/store/saved_run.hpp"
#include "simulators/store/tables.hpp"

namespace {

void perform(const std::string& command, const std::vector<std::filesystem::path>& operands) {
  using namespace riskcurve;
  const auto study = [&] { return Study::from_file(operands.at(0)); };
  if (command == "run") {
    Runner(study()).run();
  } else if (command == "compare") {
    compare(load_results(operands.at(0)));
  } else if (command == "check") {
    check(study(), operands.at(1), {});
  } else if (command == "estimate") {
    const Study read = study();
    estimate(read, read_data(read, operands.at(1)), Matrices::diagonal);
  } else if (command == "minimax") {
    minimax(study());
  } else if (command == "merge") {
    merge_shards({operands.begin() + 1, operands.end()}, operands.at(0));
  } else if (command == "report") {
    OutputFolder folder(operands.at(0), {});
    write_report(folder, load_results(operands.at(0)), {.documents = true});
  } else {
    throw std::invalid_argument("there is no command " + command);
  }
}

/// Unlike getrusage, this does not start from the parent's.
long peak_kilobytes() {
  std::ifstream status("/proc/self/status");
  long size = 0;
  for (std::string word; status >> word && word != "VmHWM:";) {
  }
  status >> size;
  return size;
}

}  // namespace

int main(int count, char** words) {
  try {
    double least = riskcurve::kInfinity, total = 0;
    for (int repeat = 0; repeat < 5 && total < 0.2; ++repeat) {
      const auto start = std::chrono::steady_clock::now();
      perform(count > 1 ? words[1] : "", {words + std::min(count, 2), words + count});
      const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
      least = std::min(least, seconds);
      total += seconds;
    }
    std::cout << least << ' ' << peak_kilobytes() << '\n';
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
