#include "simulators/store/slurm.hpp"

#include <fmt/format.h>

#include "core/numerics/errors.hpp"
#include "simulators/store/process.hpp"
#include "simulators/store/saved_run.hpp"
#include "simulators/study/text.hpp"

namespace riskcurve {
namespace {

std::string shell_word(const std::string& text) { return "'" + replaced(text, "'", R"('\'')") + "'"; }
std::string shell_path(const std::filesystem::path& path) {
  return shell_word(std::filesystem::absolute(path).lexically_normal());
}

}  // namespace

std::string slurm_script(const SlurmJob& job) {
  std::string plugins, overrides, options;
  for (const std::string& plugin : job.plugins) plugins += " --plugin " + shell_path(plugin);
  for (const std::string& assignment : job.overrides) overrides += " --set " + shell_word(assignment);
  for (const std::string& option : job.sbatch_options) options += " " + shell_word(option);
  // Each job's script is one line of ours. The user's text reaches it only as arguments.
  return fmt::format(R"sh(#!/bin/sh
# Submits a riskcurve study to Slurm. Run it again after a failure: finished work is kept.
set -e
mkdir -p {out}
cd {out}

array=$(sbatch --parsable --job-name=riskcurve --array=1-{count} --requeue --open-mode=append --output=shard-%a.log{options} \
  /dev/stdin {program} run {study}{overrides}{plugins} <<'END'
#!/bin/sh
exec "$@" --shard "$SLURM_ARRAY_TASK_ID/{count}" --out "{own}" --table-only --threads "${{SLURM_CPUS_PER_TASK:-1}}"
END
)
merge=$(sbatch --parsable --job-name=riskcurve-merge --dependency="afterok:${{array%%;*}}" --kill-on-invalid-dep=yes --output=merge.log{options} \
  /dev/stdin {program} merge{plugins} <<'END'
#!/bin/sh
exec "$@" {all} --out .
END
)
printf 'Submitted the shards as job %s and their merge as job %s. The results will be in %s\n' "$array" "$merge" "$PWD"
)sh",
                     fmt::arg("out", shell_path(job.out)), fmt::arg("count", job.shards), fmt::arg("options", options),
                     fmt::arg("program", shell_path(job.program)), fmt::arg("study", shell_path(job.study)),
                     fmt::arg("overrides", overrides), fmt::arg("plugins", plugins),
                     fmt::arg("own", shard_folder_name("$SLURM_ARRAY_TASK_ID", job.shards)),
                     fmt::arg("all", shard_folder_name("*", job.shards)));
}

std::string submit_to_slurm(const SlurmJob& job) {
  const TemporaryFolder folder;
  const auto finished = run_program({"/bin/sh"}, slurm_script(job), folder.path());
  if (!finished || !finished->succeeded)
    throw RunError("sbatch did not take the jobs: " + (finished ? finished->errors : "there is no shell"));
  return finished->output;
}

}  // namespace riskcurve
