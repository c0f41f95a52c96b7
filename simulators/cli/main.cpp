#include <fmt/format.h>

#include <boost/program_options/parsers.hpp>
#include <boost/program_options/positional_options.hpp>
#include <csignal>
#include <sstream>

#include "core/numerics/errors.hpp"
#include "simulators/cli/command.hpp"
#include "simulators/cli/console.hpp"
#include "simulators/study/parallel.hpp"
#include "simulators/study/text.hpp"

namespace riskcurve::cli {
namespace {

constexpr int kMaxThreads = 4096;

std::string overview(const std::vector<Command>& commands) {
  std::string out =
      "riskcurve: the frequentist risk of estimators of a normal mean\n\nUsage: riskcurve COMMAND "
      "[OPTIONS]\n\nCommands:\n";
  for (const Command& command : commands) out += fmt::format("  {:<10}{}\n", command.name, command.summary);
  return out + R"(
Examples:
  riskcurve init                 write a starter study, study.toml
  riskcurve run study.toml       run it, into runs/study
  riskcurve compare runs/study   see which rule dominates
  riskcurve run --help           see a command's options and examples

Exit status: 0 done; 1 a check found a difference; 2 bad input; 3 a failure while running; 130 interrupted.
)";
}

po::options_description options_of(const Command& command) {
  po::options_description options("Options", 110);
  if (command.add_options) command.add_options(options.add_options());
  if (command.takes_study) {
    options.add_options()("set", many("KEY=VALUE"), "set a dotted key of the study to a TOML value; repeatable");
    options.add_options()("plugin", many("FILE"), "load further kinds from a plug-in; repeatable");
    options.add_options()("threads", po::value<int>()->value_name("N"), "use at most N threads; default: all");
  }
  options.add_options()("help,h", "show this help");
  return options;
}

Exit run_command(const Command& command, const std::vector<std::string>& words) {
  po::options_description options = options_of(command);
  const std::string usage =
      fmt::format("riskcurve {} {}[OPTIONS]", command.name, command.operands.empty() ? "" : command.operands + " ");
  if (std::ranges::count(words, "--help") + std::ranges::count(words, "-h") > 0) {
    print((std::ostringstream() << "Usage: " << usage << "\n\n"
                                << command.summary << "\n\n"
                                << options << "\nExamples:\n"
                                << command.examples)
              .str());
    return kDone;
  }
  Arguments arguments;
  try {
    const auto parsed = po::command_line_parser(words)
                            .options(options)
                            .style(po::command_line_style::unix_style ^ po::command_line_style::allow_guessing)
                            .run();
    po::store(parsed, arguments.options);
    arguments.operands = po::collect_unrecognized(parsed.options, po::include_positional);
  } catch (const po::unknown_option& error) {
    throw InputError(error.what() +
                     suggestion(error.get_option_name(), distinct(options.options(), [](const auto& option) {
                                  return "--" + option->long_name();
                                })));
  } catch (const po::error& error) {
    throw InputError(error.what());
  }
  if (arguments.operands.size() < command.least_operands || arguments.operands.size() > command.most_operands)
    throw InputError("usage: " + usage);
  const int threads = arguments.has("threads") ? arguments.options["threads"].as<int>() : 0;
  if (arguments.has("threads") && (threads < 1 || threads > kMaxThreads))
    throw InputError(fmt::format("--threads must be from 1 to {}", kMaxThreads));
  Exit status = kDone;
  with_threads(threads, [&] { status = command.run(arguments); });
  return status;
}

Exit dispatch(std::vector<std::string> words) {
  const std::vector<Command> commands =
      concatenated(concatenated(running_commands(), analysis_commands()), helper_commands());
  if (words.empty()) {
    say(overview(commands));
    return kBadInput;
  }
  if (words.size() == 2 && words[0] == "help") words = {words[1], "--help"};
  if (words[0] == "--version" || words[0] == "--help" || words[0] == "-h" || words[0] == "help") {
    print(words[0] == "--version" ? fmt::format("riskcurve {} ({})\n", RISKCURVE_VERSION, cpu_level())
                                  : overview(commands));
    return kDone;
  }
  const auto command = std::ranges::find(commands, words[0], &Command::name);
  if (command == commands.end())
    throw InputError(
        fmt::format("there is no command `{}`{}", words[0], suggestion(words[0], distinct(commands, &Command::name))));
  return run_command(*command, {words.begin() + 1, words.end()});
}

Exit failed(Exit status, const std::string& message) {
  say("riskcurve: " + message);
  return status;
}

}  // namespace

Registry Arguments::registry() const {
  Registry registry = Registry::built_in();
  for (const std::string& file : texts("plugin")) registry.load_plugin(file);
  return registry;
}

}  // namespace riskcurve::cli

int main(int count, char** words) {
  using namespace riskcurve;
  std::signal(SIGXFSZ, SIG_IGN);  // a file-size limit is then an error that can be reported
  try {
    return cli::dispatch({words + 1, words + count});
  } catch (const InputError& error) {
    return cli::failed(cli::kBadInput, error.what());
  } catch (const Interrupted&) {
    return cli::failed(cli::kInterrupted,
                       "interrupted; a run's work is saved, and the same command goes on from there");
  } catch (const std::bad_alloc&) {
    return cli::failed(cli::kFailure, "out of memory");
  } catch (const std::exception& error) {
    return cli::failed(cli::kFailure, error.what());
  }
}
