#pragma once

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/value_semantic.hpp>
#include <boost/program_options/variables_map.hpp>

#include "simulators/study/study.hpp"

namespace riskcurve::cli {

namespace po = boost::program_options;

enum Exit : int { kDone = 0, kDifference = 1, kBadInput = 2, kFailure = 3, kInterrupted = 130 };

/// What the user typed after the command's name.
struct Arguments {
  std::vector<std::string> operands;
  po::variables_map options;

  bool has(const std::string& name) const { return options.count(name) > 0; }
  std::string text(const std::string& name, const std::string& fallback = "") const {
    return has(name) ? options[name].as<std::string>() : fallback;
  }
  std::vector<std::string> texts(const std::string& name) const {
    return has(name) ? options[name].as<std::vector<std::string>>() : std::vector<std::string>();
  }
  std::optional<std::string> optional_text(const std::string& name) const {
    return has(name) ? std::optional(text(name)) : std::nullopt;
  }

  /// The built-in kinds, and those of each --plugin.
  Registry registry() const;
  /// The first operand, with each --set applied.
  Study study() const { return Study::from_file(operands.front(), texts("set"), registry()); }
};

struct Command {
  std::string name, operands, summary, examples;
  std::size_t least_operands, most_operands;
  /// Whether it takes --set, --plugin and --threads.
  bool takes_study;
  std::function<void(po::options_description_easy_init)> add_options;
  std::function<Exit(const Arguments&)> run;
};

std::vector<Command> running_commands();
std::vector<Command> analysis_commands();
std::vector<Command> helper_commands();

inline po::typed_value<std::string>* one(const char* name) { return po::value<std::string>()->value_name(name); }
inline po::typed_value<std::vector<std::string>>* many(const char* name) {
  return po::value<std::vector<std::string>>()->value_name(name);
}

}  // namespace riskcurve::cli
