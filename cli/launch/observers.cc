#include "cli/launch/observers.h"

#include <sys/mman.h>
#include <sys/wait.h>

#include <csignal>
#include <map>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "cli/launch/installation.h"
#include "core/os/clock.h"
#include "core/os/status.h"
#include "core/os/subprocess.h"
#include "core/text/text.h"
#include "core/wire/observed.h"

namespace ranktap::cli {

using agent::ObserveAnswer;
using Scope = agent::ObserveRequest::Scope;

// A command that starts agents on some nodes. Its output goes to a file, since srun outlasts us.
struct Observers::Call {
  Call(std::string where, const Words& command, int nodes = 1)
      : where(std::move(where)), nodes(nodes), output(memfd_create("answers", MFD_CLOEXEC)) {
    std::vector<char*> argv = ArgvOf(command);
    if ((pid = fork()) != 0) return;
    const Descriptor kept = Detach(*output, "");
    for (int standard : {STDOUT_FILENO, STDERR_FILENO}) dup2(*kept, standard);
    close(*kept);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    execvp(argv[0], argv.data());
    dprintf(STDERR_FILENO, "cannot run %s\n", argv[0]);
    _exit(127);
  }

  std::string Said() const {
    return ReadFile(absl::StrCat("/proc/self/fd/", *output)).value_or("");
  }

  std::string where;
  int nodes;
  Descriptor output;
  pid_t pid = -1;
};

std::vector<LocalLaunch> ByLaunch(std::vector<agent::FoundLaunch> parts) {
  std::vector<LocalLaunch> launches;
  for (agent::FoundLaunch& part : parts) {
    if (launches.empty() || launches.back()[0].key != part.key) launches.emplace_back();
    launches.back().push_back(std::move(part));
  }
  return launches;
}

int CountRanks(const LocalLaunch& launch) {
  size_t count = 0;
  for (const agent::FoundLaunch& part : launch) count += part.ranks.size();
  return static_cast<int>(count);
}

pid_t LauncherAbove(pid_t pid) {
  while (pid > 1 && !IsMpiLauncher(pid)) pid = agent::Process(pid).ReadFamily().parent;
  return pid > 1 ? pid : 0;
}

agent::ObserveRequest::Joined JobToJoin(const Client& client, const std::vector<v1::Job>& jobs,
                                        const LocalLaunch& launch) {
  std::map<int, agent::FoundLaunch::Rank> found;
  for (const agent::FoundLaunch& part : launch) {
    for (const agent::FoundLaunch::Rank& rank : part.ranks) found.emplace(rank.number, rank);
  }
  // Of those that it has already, it must have the same processes, and through the library.
  const auto contradicts = [&](const v1::Rank& rank) {
    return found.contains(rank.rank()) &&
           (rank.is_observed() || found.at(rank.rank()).pid != rank.pid());
  };
  std::vector<const v1::Job*> open;
  for (const v1::Job& job : jobs) {
    if (job.state() != v1::Job::RUNNING || ReportedRanks(job) == job.ranks() ||
        (!launch.empty() && job.ranks() != launch[0].size))
      continue;
    const absl::StatusOr<std::vector<v1::Rank>> ranks = client.ListRanks(job.id());
    if (ranks.ok() && absl::c_none_of(*ranks, contradicts)) open.push_back(&job);
  }
  if (open.size() != 1) return {};
  const absl::Duration age = absl::Now() - FromProto(open[0]->start_time());
  return {open[0]->id(), open[0]->ranks(), std::max<int64_t>(absl::ToInt64Nanoseconds(age), 0),
          open[0]->measured_ranks() > 0, open[0]->observed_ranks()};
}

void Observers::OnLoneProcess(pid_t pid) {
  request_.scope = Scope::kLoneProcess;
  request_.target = absl::StrCat(pid);
  std::vector<Call> calls;
  calls.emplace_back("this node", AgentCommand());
  Await(calls);
}

void Observers::OnRanksHere(const LocalLaunch& launch) {
  request_.scope = Scope::kLaunch;
  request_.target = absl::StrCat(launch[0].key);
  std::vector<Call> calls;
  calls.emplace_back("this node", AgentCommand());
  Await(calls);
}

void Observers::OnLaunch(const LocalLaunch& launch) {
  OnRanksHere(launch);
  if (has_started_any() && CountRanks(launch) < launch[0].size)
    Elsewhere(LauncherAbove(launch[0].ranks[0].pid), launch[0].environment.Get("SLURM_JOB_ID"));
}

void Observers::OnNodesOf(pid_t launcher) {
  if (!IsMpiLauncher(launcher)) {
    const std::optional<std::string> step = StepOfSrun(launcher);
    const absl::Status status =
        step ? OnSlurmJob(*step) : absl::NotFoundError("Slurm lists no step of that srun yet");
    if (!status.ok()) failures_.emplace_back(status.message());
    return;
  }
  request_.scope = Scope::kLauncherPorts;
  request_.target = absl::StrJoin(ListeningPortsOf(launcher), ",");
  if (!request_.target.empty())
    Elsewhere(launcher, agent::Process(launcher).ReadEnvironment().Get("SLURM_JOB_ID"));
}

absl::Status Observers::OnSlurmJob(const std::string& name) {
  const size_t dot = std::min(name.find('.'), name.size());
  ASSIGN_OR_RETURN(const SlurmJob job, SlurmJob::Called(name.substr(0, dot)));
  request_.scope = Scope::kSlurm;
  request_.target = job.id + name.substr(dot);
  InStep(job);
  return absl::OkStatus();
}

bool Observers::has_started_any() const {
  return std::ranges::count(answers_, ObserveAnswer::Outcome::kObserved, &ObserveAnswer::outcome) >
         0;
}

Words Observers::AgentCommand() const {
  Words command = {"env"};
  for (const auto& [name, value] : variables_) command.push_back(absl::StrCat(name, "=", value));
  command.push_back(Installation::OfThisCommand().agent());
  absl::c_copy(request_.ToWords(), std::back_inserter(command));
  return command;
}

void Observers::Elsewhere(pid_t launcher, const std::string& slurm_job) {
  constexpr size_t kMostAtOnce = 32;
  if (!slurm_job.empty()) {
    const absl::StatusOr<SlurmJob> job = SlurmJob::Called(slurm_job);
    return job.ok() ? InStep(*job)
                    : static_cast<void>(failures_.emplace_back(job.status().message()));
  }
  const RemoteShell shell = launcher == 0 ? RemoteShell() : RemoteShell::Of(launcher);
  std::vector<Call> calls;
  for (const std::string& host : shell.hosts) {
    Words command = shell.command;
    command.insert(command.end(), {host, ShellLine(AgentCommand())});
    calls.emplace_back(host, command);
    if (calls.size() == kMostAtOnce) Await(std::exchange(calls, {}));
  }
  Await(calls);
}

void Observers::InStep(const SlurmJob& job) {
  request_.is_step = true;
  Words command = job.StepOnEachNode();
  absl::c_copy(AgentCommand(), std::back_inserter(command));
  request_.is_step = false;
  std::vector<Call> calls;
  calls.emplace_back("the nodes of Slurm's job " + job.id, command, job.nodes);
  Await(calls);
}

void Observers::Await(const std::vector<Call>& calls) {
  const absl::Time deadline = SteadyNow() + absl::Seconds(30);
  for (const Call& call : calls) {
    std::vector<ObserveAnswer> answers;
    std::string complaint;
    bool has_exited = call.pid < 0;
    for (;; absl::SleepFor(absl::Milliseconds(5))) {
      has_exited = has_exited || waitpid(call.pid, nullptr, WNOHANG) != 0;
      answers.clear();
      for (absl::string_view line : absl::StrSplit(call.Said(), '\n', absl::SkipWhitespace())) {
        if (const std::optional<ObserveAnswer> answer = ObserveAnswer::FromLine(line)) {
          answers.push_back(*answer);
        } else if (complaint.empty()) {
          complaint = std::string(line);
        }
      }
      const auto done = static_cast<int>(std::erase_if(answers, [](const ObserveAnswer& each) {
        return each.outcome == ObserveAnswer::Outcome::kDone;
      }));
      if (done >= call.nodes) break;
      if (!has_exited && SteadyNow() < deadline) continue;
      if (!has_exited && done == 0) kill(call.pid, SIGTERM);
      failures_.push_back(absl::StrCat("no agent could be started on ", done > 0 ? "some of " : "",
                                       call.where, ": ",
                                       complaint.empty() ? "there was no answer" : complaint));
      break;
    }
    absl::c_copy(answers, std::back_inserter(answers_));
  }
}

}  // namespace ranktap::cli
