// What launchers tell a process through its environment. Ranks ask it of their own (launcher.h),
// and the agent asks it of other processes. `get` takes a variable's name, and answers as getenv.

#pragma once

#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <initializer_list>

#include "core/model/hash.h"

namespace ranktap::record {

// The value of the first that is set, or -1.
int FirstNumber(const auto& get, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const char* number = get(name)) return std::atoi(number);
  }
  return -1;
}

// Zero unless the first variable is set.
uint64_t HashOfVariables(const auto& get, std::initializer_list<const char*> names) {
  if (get(*names.begin()) == nullptr) return 0;
  uint64_t key = 0;
  for (const char* name : names) {
    const char* value = get(name);
    key = Mix(key, Hash(value == nullptr ? "" : value));
  }
  return key;
}

// Whether the process comes from the shell of an `srun --pty`, whose variables are a rank's. All
// that the shell starts inherit SLURM_PTY_PORT, even a further srun's tasks. But only a task that
// has a terminal leads a session, and only an interactive shell puts commands in other groups.
// It does not put all there, but a task that is alone has no use for a rank anyway.
bool IsFromSlurmShell(const auto& get, pid_t pid) {
  if (get("SLURM_PTY_PORT") == nullptr ||
      FirstNumber(get, {"OMPI_COMM_WORLD_RANK", "MPI_LOCALRANKID", "FLUX_TASK_RANK"}) >= 0)
    return false;
  const pid_t task = FirstNumber(get, {"SLURM_TASK_PID"});
  const pid_t session = task > 0 ? getsid(task) : -1;
  const bool is_alone = FirstNumber(get, {"SLURM_STEP_NUM_TASKS"}) == 1;
  return session < 0 || (session == task && (is_alone || getpgid(pid) != task));
}

// The number that a launcher gave it or a process above it, or -1.
int InheritedRankIn(const auto& get) {
  const int rank = FirstNumber(get, {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMI_ID", "PMIX_RANK",
                                     "PALS_RANKID", "FLUX_TASK_RANK"});
  // A batch script has a SLURM_PROCID too, and the shell of salloc a step with a reserved number.
  const char* step = get("SLURM_STEP_ID");
  const bool in_step = step != nullptr && std::strtoull(step, nullptr, 10) < 0xfffffff0;
  return rank < 0 && in_step ? FirstNumber(get, {"SLURM_PROCID"}) : rank;
}

// The same, for a process that is a rank.
int LauncherRankIn(const auto& get, pid_t pid) {
  return IsFromSlurmShell(get, pid) ? -1 : InheritedRankIn(get);
}

// Zero outside a step.
uint64_t SlurmStepKeyIn(const auto& get) {
  return HashOfVariables(get, {"SLURM_STEP_ID", "SLURM_JOB_ID", "SLURM_CLUSTER_NAME",
                               "SLURM_RESTART_COUNT", "SLURM_JOB_UID"});
}

// The same for all ranks of a launch, or zero. Hydra gives none, and must be asked about first:
// mpirun and mpiexec start their daemons with srun, so they come before Slurm.
uint64_t LaunchKeyIn(const auto& get) {
  uint64_t key = HashOfVariables(
      get, {"OMPI_COMM_WORLD_SIZE", "OMPI_MCA_orte_precondition_transports", "PMIX_NAMESPACE"});
  if (key == 0) key = HashOfVariables(get, {"I_MPI_HYDRA_UUID"});
  // A job's id is unique only inside its instance of Flux, which is itself a job of another.
  if (key == 0)
    key = HashOfVariables(get, {"FLUX_JOB_ID", "FLUX_JOB_ID_PATH", "FLUX_ENCLOSING_ID"});
  // Under Slurm this is JOB.STEP, and steps start again at zero when the job is requeued.
  if (key == 0) key = HashOfVariables(get, {"PALS_APID", "SLURM_RESTART_COUNT"});
  if (key == 0) key = SlurmStepKeyIn(get);
  return key == 0 ? HashOfVariables(get, {"PMIX_NAMESPACE"}) : key;
}

// Whether RANK and WORLD_SIZE give its place, as under torchrun. That may itself be a task of srun.
bool IsWorkerIn(const auto& get, pid_t pid) {
  const int rank = FirstNumber(get, {"RANK"});
  return rank >= 0 && rank < FirstNumber(get, {"WORLD_SIZE"}) &&
         (get("TORCHELASTIC_RUN_ID") != nullptr || LauncherRankIn(get, pid) < 0);
}

// The same for all workers of a launch. Launches that follow each other may share it.
uint64_t WorkersKeyIn(const auto& get) {
  return Mix(HashOfVariables(get, {"WORLD_SIZE", "MASTER_ADDR", "MASTER_PORT",
                                   "TORCHELASTIC_RUN_ID", "TORCHELASTIC_RESTART_COUNT"}),
             SlurmStepKeyIn(get));
}

}  // namespace ranktap::record
