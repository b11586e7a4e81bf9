// Starts the agents that observe a running job from outside, here and on its other nodes. `ranktap
// attach` uses it, and so does `ranktap run` for ranks that the library does not measure.

#pragma once

#include <string>
#include <vector>

#include "cli/launch/other_nodes.h"
#include "cli/rpc/client.h"
#include "client/agent/observe_request.h"
#include "client/agent/proc/launches.h"

namespace ranktap::cli {

// The parts of one launch that are on this host: nearly always one.
using LocalLaunch = std::vector<agent::FoundLaunch>;
std::vector<LocalLaunch> ByLaunch(std::vector<agent::FoundLaunch> parts);
int CountRanks(const LocalLaunch& launch);

// The mpirun or mpiexec above a process, or zero.
pid_t LauncherAbove(pid_t pid);

// The job among a run's that these ranks, or with none given any ranks, would complete.
agent::ObserveRequest::Joined JobToJoin(const Client& client, const std::vector<v1::Job>& jobs,
                                        const LocalLaunch& launch);

// The agents outlive it, and this process. Each method returns when they have answered.
class Observers {
 public:
  // The agents get `variables`. `request` gives all but its scope and target.
  Observers(Variables variables, agent::ObserveRequest request)
      : variables_(std::move(variables)), request_(std::move(request)) {}

  void OnLoneProcess(pid_t pid);
  void OnRanksHere(const LocalLaunch& launch);
  // Here and, unless all its ranks are here or none was new, wherever else they may be.
  void OnLaunch(const LocalLaunch& launch);
  // For a launcher that may have no rank here: mpirun, mpiexec or srun.
  void OnNodesOf(pid_t launcher);
  // JOB or JOB.STEP. Fails as SlurmJob::Called() does.
  absl::Status OnSlurmJob(const std::string& name);

  const std::vector<agent::ObserveAnswer>& answers() const { return answers_; }
  bool has_started_any() const;
  // Why some nodes gave none, a clause each.
  const std::vector<std::string>& failures() const { return failures_; }

 private:
  struct Call;

  Words AgentCommand() const;
  void Elsewhere(pid_t launcher, const std::string& slurm_job);
  void InStep(const SlurmJob& job);
  void Await(const std::vector<Call>& calls);

  const Variables variables_;
  agent::ObserveRequest request_;
  std::vector<agent::ObserveAnswer> answers_;
  std::vector<std::string> failures_;
};

}  // namespace ranktap::cli
