#include <sys/stat.h>

#include <map>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "cli/commands/list.h"
#include "cli/launch/environment.h"
#include "cli/launch/observers.h"
#include "cli/launch/program.h"
#include "cli/rpc/daemon.h"
#include "cli/terminal/terminal.h"
#include "core/os/clock.h"
#include "core/os/status.h"
#include "core/os/variables.h"
#include "core/text/text.h"
#include "core/wire/observed.h"

namespace ranktap::cli {
namespace {

using agent::FoundLaunch;
using agent::Process;
using Outcome = agent::ObserveAnswer::Outcome;

// What a process id leads to. At most one of these is set.
struct Target {
  bool empty() const { return launches.empty() && launcher == 0 && lone == 0; }

  std::vector<LocalLaunch> launches;
  pid_t launcher = 0;  // With no rank here.
  pid_t lone = 0;
};

std::vector<LocalLaunch> LaunchesHere() {
  return ByLaunch(agent::LaunchesAmong(agent::UsersProcesses()));
}

absl::StatusOr<Target> TargetOfProcess(pid_t pid) {
  struct stat status {};
  if (pid <= 0 || stat(absl::StrCat("/proc/", pid).c_str(), &status) != 0)
    return absl::NotFoundError(absl::StrCat("there is no process ", pid, " on ", HostName()));
  if (status.st_uid != geteuid())
    return absl::PermissionDeniedError(absl::StrCat(
        "process ", pid,
        " is another user's, or is closed to reading; only its owner can attach to it"));
  std::vector<pid_t> tree = agent::ProcessTree(pid, [](pid_t /*each*/) { return false; });
  const std::optional<agent::Placement> own =
      agent::Placement::Of(Process(pid), Process(pid).ReadEnvironment());
  Target target = {LaunchesHere()};
  std::erase_if(target.launches, [&](const LocalLaunch& launch) {
    return !(own && own->launch == launch[0].key) &&
           absl::c_none_of(launch, [&](const FoundLaunch& part) {
             return absl::c_linear_search(tree, part.ranks[0].pid);
           });
  });
  if (!target.empty()) return target;
  const auto launcher = absl::c_find_if(
      tree, [](pid_t each) { return IsMpiLauncher(each) || Process(each).Name() == "srun"; });
  if (launcher != tree.end()) return Target{.launcher = *launcher};
  if (const agent::Inside inside = agent::Inside::Of(pid); inside.has_mpi)
    return Target{.lone = pid};
  return absl::NotFoundError(absl::StrCat("process ", pid, " (", Process(pid).Name(),
                                          ") is no rank, and has started none"));
}

struct Attempt {
  void Add(const Observers& observers) {
    for (const agent::ObserveAnswer& answer : observers.answers()) {
      ++outcomes[answer.outcome];
      if (answer.outcome == Outcome::kObserved) ranks_by_job[answer.job] += answer.ranks;
    }
    absl::c_copy(observers.failures(), std::back_inserter(failures));
  }

  std::map<Outcome, int> outcomes;
  std::map<std::string, int> ranks_by_job;
  std::vector<std::string> failures;
};

// Whoever attaches to this launch, on whichever node, comes to the same job.
absl::StatusOr<agent::ObserveRequest> RequestFor(const Client& client, const LocalLaunch& launch) {
  ASSIGN_OR_RETURN(const std::vector<v1::Job> earlier, client.ListJobs(launch[0].RunId()));
  agent::ObserveRequest request = {.joined = JobToJoin(client, earlier, launch)};
  while (!absl::IsNotFound(client.GetJob(request.NewJobId(launch[0].key)).status()) &&
         request.salt <= 2 * earlier.size() + 8)
    ++request.salt;
  return request;
}

// For a number that leads nowhere, as a process or as a job.
absl::Status Refusal(const absl::Status& of_process, const absl::Status& of_slurm) {
  const bool slurm_has_it = !absl::IsNotFound(of_slurm) && !absl::IsUnavailable(of_slurm);
  if (slurm_has_it || absl::IsInvalidArgument(of_process)) return of_slurm;
  if (!FindProgram("squeue").ok()) return of_process;
  return {of_process.code(), absl::StrCat(of_process.message(), "; and ", of_slurm.message())};
}

absl::StatusOr<Attempt> StartAgents(const Invocation& invocation, const Client& client,
                                    const std::string& name, const absl::StatusOr<Target>& target) {
  Variables variables = SettingsAsVariables(invocation);
  const auto with_command_of = [&](pid_t launcher) {
    if (launcher != 0)
      variables[kCommandVariable] = ShellLine(Process(launcher).Arguments()).substr(0, 2000);
    return variables;
  };
  Attempt attempt;
  for (const LocalLaunch& launch : target.value_or(Target()).launches) {
    ASSIGN_OR_RETURN(const agent::ObserveRequest request, RequestFor(client, launch));
    Observers observers(with_command_of(LauncherAbove(launch[0].ranks[0].pid)), request);
    observers.OnLaunch(launch);
    if (observers.has_started_any() && request.joined.size > 0)
      attempt.ranks_by_job[request.joined.id] += request.joined.observed_ranks;
    attempt.Add(observers);
  }
  if (target.ok() && !target->launches.empty()) return attempt;

  Observers observers(with_command_of(target.ok() ? target->launcher : 0),
                      {.salt = Hash(RandomHex(8))});
  if (target.ok()) {
    target->lone != 0 ? observers.OnLoneProcess(target->lone)
                      : observers.OnNodesOf(target->launcher);
  } else if (const absl::Status of_slurm = observers.OnSlurmJob(name); !of_slurm.ok()) {
    return Refusal(target.status(), of_slurm);
  }
  attempt.Add(observers);
  return attempt;
}

absl::StatusOr<v1::Job> AwaitJob(const Settings& settings, Client& client, const std::string& id,
                                 int ranks) {
  for (const absl::Time deadline = SteadyNow() + absl::Seconds(15);;
       absl::SleepFor(absl::Milliseconds(10))) {
    absl::StatusOr<v1::Job> job = client.GetJob(id);
    if (job.ok() && (job->observed_ranks() >= ranks || SteadyNow() > deadline)) return job;
    if (SteadyNow() > deadline)
      return absl::UnavailableError(absl::StrCat(
          "the agents of job ", id, " have started, but are not heard; see `ranktap doctor`"));
    // In a batch job there may be no collector, but only a view of the journals as they were.
    if (client.connection().url().empty()) {
      ASSIGN_OR_RETURN(client, ReachCollector(settings));
    } else {
      RETURN_IF_ERROR(client.GetCollector().status());
    }
  }
}

absl::StatusOr<int> ListTargets() {
  TextTable table({"target", "is", "name", "size", "ranktap"});
  for (const LocalLaunch& launch : LaunchesHere()) {
    const pid_t rank = launch[0].ranks[0].pid;
    const pid_t launcher = LauncherAbove(rank);
    table.Add({absl::StrCat(launcher == 0 ? rank : launcher),
               launcher == 0 ? "a rank" : "a launcher", Process(rank).Name(),
               Plural(launch[0].size, "rank"),
               launch[0].Has(agent::Inside::Library::kMeasuring) ? "measures it already" : ""});
  }
  for (const SlurmJob& job : SlurmJob::Ours())
    table.Add({job.id, "a Slurm job", job.name, Plural(job.nodes, "node"), ""});
  RETURN_IF_ERROR(
      Print(table.size() == 0
                ? absl::StrCat("No job of yours was found on ", HostName(), " or in Slurm.\n")
                : table.Render() + "Attach to one with: ranktap attach TARGET\n"));
  return 0;
}

absl::StatusOr<int> Attach(const Invocation& invocation) {
  if (invocation.operands.empty()) return ListTargets();
  const std::string name(absl::StripAsciiWhitespace(invocation.operands[0]));
  if (name.empty() || name.find_first_not_of("0123456789._+") != std::string::npos)
    return absl::InvalidArgumentError(absl::StrCat(
        "\"", name,
        "\" is not the id of a process, or of a Slurm job or step; `ranktap attach` lists some"));
  pid_t pid = 0;
  const absl::StatusOr<Target> target =
      absl::SimpleAtoi(name, &pid) ? TargetOfProcess(pid) : absl::InvalidArgumentError("");
  ASSIGN_OR_RETURN(Client client, ReachCollector(invocation.settings));
  ASSIGN_OR_RETURN(Attempt attempt, StartAgents(invocation, client, name, target));
  for (const std::string& failure : attempt.failures) Say(failure);

  if (attempt.ranks_by_job.empty()) {
    if (attempt.outcomes[Outcome::kMeasured] + attempt.outcomes[Outcome::kObservedAlready] == 0)
      return absl::NotFoundError(absl::StrCat("no rank of ", name, " was found"));
    RETURN_IF_ERROR(Print(
        Wrap("", absl::StrCat(attempt.outcomes[Outcome::kMeasured] > 0
                                  ? "That job has ranktap's library, which measures it already"
                                  : "That job is observed already",
                              "; see `ranktap jobs`."))));
    return 0;
  }
  for (const auto& [id, ranks] : attempt.ranks_by_job) {
    ASSIGN_OR_RETURN(const v1::Job job, AwaitJob(invocation.settings, client, id, ranks));
    const bool is_whole = ReportedRanks(job) == job.ranks();
    RETURN_IF_ERROR(Print(Wrap(
        "",
        absl::StrCat("Observing ", job.name(), " (", id, "): ",
                     is_whole ? "" : absl::StrCat("only ", FormatCount(ReportedRanks(job)), " of "),
                     Plural(job.ranks(), "rank"), " on ", Plural(job.nodes(), "node"), ".",
                     is_whole ? "" : " To add the others, run `ranktap attach` on their nodes too.",
                     " Try `ranktap stacks ", id, "` or `ranktap top ", id, "`."))));
    if (!client.connection().url().empty())
      Say("live at " + LinkForStderr(client.connection(), id));
  }
  return 0;
}

}  // namespace

Command AttachCommand() {
  return {"attach",
          "[TARGET]",
          "Observe a running job, by its Slurm id or a process id; or list such jobs",
          "ranktap attach 4812345",
          {},
          Attach};
}

}  // namespace ranktap::cli
