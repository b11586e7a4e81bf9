// How to run a command on the other nodes of a job that is already running: through Slurm, or as
// its launcher reached them. observers.h starts agents that way.

#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/launch/launcher.h"

namespace ranktap::cli {

struct SlurmJob {
  // `name` is an id, or ARRAY_TASK. It is NotFound if Slurm has none such, or is not here; and
  // fails too unless the job is ours and runs.
  static absl::StatusOr<SlurmJob> Called(const std::string& name);
  // The user's that run.
  static std::vector<SlurmJob> Ours();

  // Goes before a command, to run it once on each node in a step that takes nothing from the job.
  Words StepOnEachNode() const;

  std::string id;
  int nodes = 0;
  std::string name;
};

// "JOB.STEP" for a process that is srun.
std::optional<std::string> StepOfSrun(pid_t srun);

// Whether the process is an mpirun or mpiexec.
bool IsMpiLauncher(pid_t pid);

struct RemoteShell {
  // From the launcher's arguments and variables, and the files of hosts that those name.
  static RemoteShell Of(pid_t launcher);

  Words command;  // A host and a shell's line go after it.
  Words hosts;    // Without this one.
};

// The TCP ports on which a process listens.
std::vector<int> ListeningPortsOf(pid_t pid);

}  // namespace ranktap::cli
