#include "client/agent/observe.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/wait.h>

#include <cstring>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "client/agent/agent.h"
#include "client/agent/describe.h"
#include "client/agent/proc/launches.h"
#include "core/os/batch_job.h"
#include "core/os/clock.h"
#include "core/os/variables.h"
#include "core/wire/channel.h"

namespace ranktap::agent {
namespace {

using Outcome = ObserveAnswer::Outcome;
using Scope = ObserveRequest::Scope;

// A launcher's daemon is told in its arguments where to call back.
bool DaemonNamesAny(const FoundLaunch& launch, const std::vector<std::string>& ports) {
  const pid_t daemon = Process(launch.ranks[0].top).ReadFamily().parent;
  for (const std::string& argument : Process(daemon).Arguments()) {
    for (absl::string_view part : absl::StrSplit(argument, absl::ByAnyChar(":;,"))) {
      if (std::ranges::count(ports, part) > 0) return true;
    }
  }
  return false;
}

bool IsAsked(const ObserveRequest& request, const FoundLaunch& launch) {
  const Environment& theirs = launch.environment;
  // One host may stand for several of Slurm's nodes.
  const std::string node = theirs.Get("SLURMD_NODENAME");
  if (request.is_step && launch.by == Placement::By::kSlurm && node != Variable("SLURMD_NODENAME"))
    return false;
  if (request.scope == Scope::kLaunch) return absl::StrCat(launch.key) == request.target;
  if (request.scope == Scope::kLauncherPorts)
    return DaemonNamesAny(launch, absl::StrSplit(request.target, ','));
  const std::string job = theirs.Get("SLURM_JOB_ID");
  return request.target == job || request.target == job + "." + theirs.Get("SLURM_STEP_ID");
}

std::vector<FoundLaunch> LaunchesAsked(const ObserveRequest& request) {
  if (request.scope == Scope::kLoneProcess)
    return {FoundLaunch::OfLoneProcess(std::atoi(request.target.c_str()))};
  std::vector<FoundLaunch> launches = LaunchesAmong(UsersProcesses());
  std::erase_if(launches, [&](const FoundLaunch& launch) { return !IsAsked(request, launch); });
  return launches;
}

// An agent that a rank starts has the rank's variables, and describes the job from them.
void TakeVariablesOf(const FoundLaunch& launch) {
  const auto take = [&](const char* name) {
    const char* value = launch.environment(name);
    value == nullptr ? unsetenv(name) : setenv(name, value, 1);
  };
  std::ranges::for_each(BatchJob::kVariables, take);
  take("SLURM_TASK_PID");
  take("FLUX_URI");
  setenv(kNodeVariable, launch.node.c_str(), 1);
  setenv(kRunIdVariable, launch.RunId().c_str(), 0);
}

[[noreturn]] void BecomeAgent(const FoundLaunch& launch, const std::string& id,
                              Agent::Observed observed, const Settings& settings) {
  setsid();
  const Descriptor nothing(open("/dev/null", O_RDWR));
  for (int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(*nothing, standard);
  // Whoever started it may be bound to a rank's core.
  cpu_set_t everywhere;
  std::memset(&everywhere, 0xff, sizeof everywhere);
  sched_setaffinity(0, sizeof everywhere, &everywhere);
  TakeVariablesOf(launch);
  SetUpLibraries();
  const pid_t first = observed.ranks.begin()->second.pid();
  observed.job = DescribeJob(id, Process(first).Arguments(), launch.size,
                             Mappings::Of(first).value_or(Mappings()).MpiLibrary(), settings);
  *observed.job.mutable_start_time() = ToProto(absl::Now() - observed.age);
  Agent agent(0, Descriptor(), settings);
  agent.Observe(std::move(observed));
  agent.Run();
  std::_Exit(0);
}

ObserveAnswer StartAgent(const ObserveRequest& request, const FoundLaunch& launch,
                         const Settings& settings) {
  const bool joins = request.joined.size == launch.size;
  const std::string id = joins ? request.joined.id : request.NewJobId(launch.key);
  Agent::Observed observed = {.age = absl::Nanoseconds(joins ? request.joined.age_ns : 0),
                              .is_measured_job = joins && request.joined.is_measured,
                              .expects_mpi = launch.by == Placement::By::kMpiLauncher};
  bool has_measured = false;
  bool has_taken = false;
  for (const FoundLaunch::Rank& rank : launch.ranks) {
    // The library tells of its start only to a claim that is there by then, so that comes first.
    std::optional<Claim> claim = Claim::On(rank.pid);
    const bool is_measured = Inside::Of(rank.pid).library == Inside::Library::kMeasuring;
    has_measured |= is_measured;
    has_taken |= !claim;
    if (claim && !is_measured) observed.ranks.emplace(rank.number, *std::move(claim));
  }
  const auto count = static_cast<int>(observed.ranks.size());
  if (has_measured && (count == 0 || !observed.is_measured_job)) return {Outcome::kMeasured};
  if (has_taken && count == 0) return {Outcome::kObservedAlready};
  const pid_t agent = fork();
  if (agent == 0) BecomeAgent(launch, id, std::move(observed), settings);
  return {Outcome::kObserved, id, agent < 0 ? 0 : count};
}

}  // namespace

void Observe(const ObserveRequest& request, const Settings& settings) {
  // As for an agent that a rank starts: it must outlast the signals that end a job.
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);
  std::string answers;
  for (const FoundLaunch& launch : LaunchesAsked(request))
    answers += StartAgent(request, launch, settings).ToLine();
  WriteAll(STDOUT_FILENO, answers + ObserveAnswer().ToLine(), "stdout").IgnoreError();
  while (request.is_step && wait(nullptr) > 0) continue;
}

}  // namespace ranktap::agent
