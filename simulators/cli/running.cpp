// The commands that fill a run's folder.

#include <fmt/format.h>

#include <charconv>

#include "core/numerics/errors.hpp"
#include "simulators/analysis/findings.hpp"
#include "simulators/cli/command.hpp"
#include "simulators/cli/console.hpp"
#include "simulators/report/gnuplot.hpp"
#include "simulators/report/report.hpp"
#include "simulators/store/saved_run.hpp"
#include "simulators/store/slurm.hpp"
#include "simulators/store/tables.hpp"

namespace riskcurve::cli {
namespace {

namespace fs = std::filesystem;

constexpr Index kMaxShards = 100'000;

Shard read_shard(const std::string& text) {
  Shard shard;
  const char* end = text.data() + text.size();
  const char* slash = std::from_chars(text.data(), end, shard.index).ptr;
  if (slash == end || *slash != '/' || slash + 1 == end || std::from_chars(slash + 1, end, shard.count).ptr != end ||
      shard.index < 1 || shard.index > shard.count || shard.count > kMaxShards) {
    throw InputError(fmt::format("--shard {}: must be I/N, with I from 1 to N and N at most {}", text, kMaxShards));
  }
  return {shard.index - 1, shard.count};
}

fs::path default_folder(const Arguments& arguments) { return "runs" / fs::path(arguments.operands.front()).stem(); }

void write_pictures(OutputFolder& folder, const Results& results, const ReportOptions& options) {
  if (!write_report(folder, results, options))
    say(fmt::format("{}, and then run `riskcurve report` on the folder.", kNoGnuplot));
  say("Report: " + (folder.path() / "report.html").string());
}

Exit present(SavedRun& run, const Arguments& arguments) {
  const bool pictures = !arguments.has("table-only");
  print(summary(run.results));
  if (pictures && terminal_columns() > 0) print(terminal_curves(run.results, terminal_columns()));
  say("");
  for (const std::string& warning : warnings(run.results)) say("Warning: " + warning);
  say(fmt::format("Table: {} ({} rows in {:.2g} s)", (run.folder.path() / "risk.csv").string(), run.results.rows.size(),
                  run.results.seconds));
  if (pictures) write_pictures(run.folder, run.results, {});
  return kDone;
}

Exit run(const Arguments& arguments) {
  const Shard shard = read_shard(arguments.text("shard", "1/1"));
  const Study study = arguments.study();
  fs::path folder = default_folder(arguments);
  if (shard.count > 1) folder /= shard_folder_name(std::to_string(shard.index + 1), shard.count);
  SavedRun done = run_in_folder(study, arguments.text("out", folder), Supervisor().control(shard));
  if (shard.count == 1) return present(done, arguments);
  say(fmt::format("Shard {}/{} is in {}. Join them all with `riskcurve merge`.", shard.index + 1, shard.count,
                  done.folder.path().string()));
  return kDone;
}

Exit merge(const Arguments& arguments) {
  if (!arguments.has("out")) throw InputError("merge needs --out DIR");
  SavedRun done =
      merge_shards({arguments.operands.begin(), arguments.operands.end()}, arguments.text("out"), arguments.registry());
  return present(done, arguments);
}

Exit report(const Arguments& arguments) {
  const Results results = load_results(arguments.operands.front());
  OutputFolder folder(arguments.operands.front(), {});
  write_pictures(folder, results, {arguments.optional_text("baseline"), true});
  say(fmt::format("Tables: {0}.tex and {0}.md", (folder.path() / "risk").string()));
  return kDone;
}

Exit slurm(const Arguments& arguments) {
  const int shards = arguments.has("shards") ? arguments.options["shards"].as<int>() : 0;
  if (shards < 2 || shards > kMaxShards)
    throw InputError(fmt::format("slurm needs --shards N, from 2 to {}", kMaxShards));
  const Study study = arguments.study();
  const Runner checked(study);  // bad input is refused now, and not after the queue
  std::vector<std::string> options = arguments.texts("sbatch");
  for (std::string& option : options) option.insert(0, option.starts_with('-') ? "" : "--");
  if (arguments.has("threads"))
    options.push_back(fmt::format("--cpus-per-task={}", arguments.options["threads"].as<int>()));
  const SlurmJob job{fs::read_symlink("/proc/self/exe"),
                     arguments.operands.front(),
                     arguments.text("out", default_folder(arguments)),
                     shards,
                     arguments.texts("set"),
                     arguments.texts("plugin"),
                     options};
  print(arguments.has("submit") ? submit_to_slurm(job) : slurm_script(job));
  return kDone;
}

}  // namespace

std::vector<Command> running_commands() {
  constexpr const char* kTableOnly = "write no figures and no report";
  return {{"run", "STUDY", "Simulate a study, and write its risk table, figures and report",
           R"(  riskcurve run study.toml
  riskcurve run study.toml --set model.p=20 --set run.tolerance=1e-4 --out runs/p20
  riskcurve run study.toml --shard 2/8
)",
           1, 1, true,
           [](auto add) {
             add("out", one("DIR"), "where to write; default: runs/<study's name>")("table-only", kTableOnly)(
                 "shard", one("I/N"), "do only the Ith of N equal shares");
           },
           run},
          {"report", "DIR", "Redraw a run's figures and report, and write LaTeX and Markdown tables",
           "  riskcurve report runs/study --baseline js\n", 1, 1, false,
           [](auto add) { add("baseline", one("NAME"), "the rule that the others are set against"); }, report},
          {"merge", "DIR...", "Join the shards of a run", "  riskcurve merge runs/study/shard-* --out runs/study\n", 1,
           kMaxShards, false,
           [](auto add) {
             add("out", one("DIR"), "where to write")("table-only", kTableOnly)(
                 "plugin", many("FILE"), "a plug-in that the shards were run with; repeatable");
           },
           merge},
          {"slurm", "STUDY", "Write or submit a Slurm job array of shards, with a merge that waits for them",
           R"(  riskcurve slurm study.toml --shards 16 --threads 4 --sbatch time=2:00:00 --submit
  riskcurve slurm study.toml --shards 16 > submit.sh
)",
           1, 1, true,
           [](auto add) {
             add("shards", po::value<int>()->value_name("N"), "the size of the array")(
                 "out", one("DIR"), "where the jobs write; default: runs/<study's name>");
             add("sbatch", many("OPTION"), "an option for sbatch, such as partition=long; repeatable")(
                 "submit", "submit the jobs, and do not print the script");
           },
           slurm}};
}

}  // namespace riskcurve::cli
