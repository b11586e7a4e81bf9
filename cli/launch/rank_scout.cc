#include "cli/launch/rank_scout.h"

#include <cerrno>
#include <csignal>
#include <set>
#include <thread>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "cli/launch/forwarding.h"
#include "cli/launch/program.h"
#include "cli/terminal/terminal.h"
#include "core/config/home.h"
#include "core/os/clock.h"
#include "core/os/variables.h"
#include "core/wire/observed.h"

namespace ranktap::cli {
namespace {

using agent::FoundLaunch;
using agent::Process;
using Library = agent::Inside::Library;

// Time for a process to load its libraries, and for the ranks of a job to leave MPI_Init together.
constexpr absl::Duration kLoadsWithin = absl::Milliseconds(300);
constexpr absl::Duration kFollowsWithin = absl::Seconds(1);

std::string NameOfProgram(pid_t pid) { return fs::path(Process(pid).Arguments()[0]).filename(); }

bool LacksLibrary(const FoundLaunch::Rank& rank) {
  // On a slow file system, it may still be loading.
  return rank.inside.library == Library::kAbsent &&
         !absl::StrContains(Process(rank.pid).ReadEnvironment().Get("LD_PRELOAD"), "libranktap");
}

bool HasMpiInFront(const FoundLaunch::Rank& rank) {
  return rank.inside.library == Library::kLoaded &&
         PreloadsMpiFirst(Process(rank.pid).ReadEnvironment().Get("LD_PRELOAD"));
}

// Why no rank of this launcher can be measured, as far as its command line shows; or empty.
std::string ObstacleIn(pid_t launcher) {
  const Words command = Process(launcher).Arguments();
  if (const std::optional<std::string> program = FirstStaticProgram(command))
    return *program + " is linked statically, so";
  const Words exported = IsMpiLauncher(launcher) ? Words() : ExportedBy(command);
  const auto passes_it = [](const std::string& item) {
    return absl::EqualsIgnoreCase(item, "ALL") || item == "LD_PRELOAD" ||
           absl::StrContains(item, "libranktap");
  };
  if (exported.empty() || absl::c_any_of(exported, passes_it)) return "";
  return "srun's --export keeps ranktap's library from the job. To mend that, put `ranktap run` "
         "right in front of that srun. As it is,";
}

bool IsUnmeasurable(const FoundLaunch::Rank& rank) {
  const bool is_the_program = rank.inside.has_mpi || (rank.pid == rank.top && !rank.is_wrapper);
  // A script that has MPI preloaded has it loaded too.
  return rank.inside.library == Library::kUncounted || (!rank.is_wrapper && HasMpiInFront(rank)) ||
         (rank.inside.is_static && Process(rank.pid).Children().empty()) ||
         (is_the_program && LacksLibrary(rank));
}

}  // namespace

RankScout& RankScout::Start(Run run, const Settings& settings, pid_t command) {
  static RankScout& scout = *new RankScout(std::move(run), settings, command);
  try {
    std::thread([] {
      for (absl::Duration rest = absl::Milliseconds(30);
           !scout.stopping_.WaitForNotificationWithTimeout(rest);
           rest = std::min(rest * 1.2, absl::Milliseconds(500)))
        scout.Look();
    }).detach();
  } catch (const std::system_error& error) {
    Say(absl::StrCat("ranks without the library are not observed: ", error.what()));
  }
  return scout;
}

RankScout::RankScout(Run run, const Settings& settings, pid_t command)
    : run_(std::move(run)),
      command_(command),
      patience_(std::clamp(std::min(settings.stall_after, settings.kill_on_stall) / 2,
                           absl::Seconds(3), absl::Seconds(30))),
      salt_(Hash(RandomHex(8))) {}

bool RankScout::Stop() {
  stopping_.Notify();
  return has_observed_;
}

void RankScout::Look() {
  const auto is_gone = [](pid_t pid) { return kill(pid, 0) != 0 && errno == ESRCH; };
  std::erase_if(first_seen_, [&](const auto& entry) { return is_gone(entry.first); });
  std::erase_if(launchers_, [&](const auto& entry) { return is_gone(entry.first); });
  std::erase_if(settled_, [&](const auto& entry) { return is_gone(entry.second.top); });
  has_unmeasurable_ &= !settled_.empty();
  ReviewObserved();

  std::set<pid_t> tops;
  for (const auto& [rank, settled] : settled_) tops.insert(settled.top);
  std::vector<pid_t> processes =
      agent::ProcessTree(command_, [&](pid_t pid) { return tops.contains(pid); });
  bool awaits_srun = false;
  for (pid_t pid : processes) {
    // Both mpirun and srun itself start an srun of their own.
    const pid_t parent = Process(pid).ReadFamily().parent;
    const bool is_srun = Process(pid).Name() == "srun" && Process(parent).Name() != "srun" &&
                         LauncherAbove(parent) == 0;
    if (!is_srun && (!IsMpiLauncher(pid) || IsMpiLauncher(parent))) continue;
    const Watched& watched = launchers_.try_emplace(pid, Watched{SteadyNow()}).first->second;
    awaits_srun |= is_srun && watched.next_look != absl::InfiniteFuture();
  }
  const std::set<pid_t> descendants(processes.begin(), processes.end());
  // Slurm's tasks are no children of ours.
  if (awaits_srun) processes = agent::UsersProcesses();
  std::vector<FoundLaunch> found =
      agent::LaunchesAmong(processes, [&](pid_t pid, const agent::Environment& variables) {
        // A script or a launcher's flag may have withheld all our variables.
        const std::string id = variables.Get(kRunIdVariable);
        return !tops.contains(pid) && (id == run_.id || (id.empty() && descendants.contains(pid)));
      });
  if (found.empty() && launchers_.empty() && processes.size() == 1) LookAtCommand();
  for (const LocalLaunch& launch : ByLaunch(std::move(found))) LookAt(launch);
  for (auto& [launcher, watched] : launchers_) LookAtLauncher(launcher, watched);
}

// Once the library measures any rank of a job, its observers stop. The rest must then join that
// job.
void RankScout::ReviewObserved() {
  const auto is_observed = [](const auto& entry) { return entry.second.is_observed; };
  const std::optional<std::vector<v1::Job>> jobs =
      absl::c_any_of(settled_, is_observed) ? Jobs() : std::nullopt;
  if (!jobs) return;
  const size_t measured = std::ranges::count_if(*jobs, &v1::Job::measured_ranks);
  if (std::exchange(measured_jobs_, measured) >= measured) return;
  std::erase_if(settled_, is_observed);
  first_seen_.clear();
  launchers_.clear();
  ++salt_;
}

void RankScout::LookAt(const LocalLaunch& launch) {
  std::vector<const FoundLaunch::Rank*> unsettled;
  const FoundLaunch::Rank* due = nullptr;
  for (const FoundLaunch& part : launch) {
    for (const FoundLaunch::Rank& rank : part.ranks) {
      if (rank.inside.library == Library::kMeasuring)
        settled_[{part.key, rank.number}] = {rank.top, false};
      if (settled_.contains({part.key, rank.number})) continue;
      unsettled.push_back(&rank);
      if (AgeOf(rank.pid) >= PatienceFor(part, rank)) due = &rank;
    }
  }
  if (due == nullptr || stopping_.HasBeenNotified()) return;
  Observers observers = ObserversFor(launch);
  observers.OnRanksHere(launch);
  // If other ranks are measured and their job has not been heard of yet, the next look tries again.
  const bool may_try_again =
      std::ranges::count(observers.answers(), agent::ObserveAnswer::Outcome::kMeasured,
                         &agent::ObserveAnswer::outcome) > 0;
  if (may_try_again && AgeOf(due->pid) < PatienceFor(launch[0], *due) + absl::Seconds(5)) return;
  for (const FoundLaunch::Rank* rank : unsettled)
    settled_[{launch[0].key, rank->number}] = {rank->top, true};
  if (!observers.has_started_any()) return;
  has_observed_ = true;
  has_unmeasurable_ |= IsUnmeasurable(*due);
  Explain(launch[0], *due);
}

absl::Duration RankScout::PatienceFor(const FoundLaunch& launch,
                                      const FoundLaunch::Rank& rank) const {
  if (IsUnmeasurable(rank)) return kLoadsWithin;
  // A script may run any number of other programs before the one that matters.
  if (rank.inside.has_mpi || rank.pid != rank.top || rank.is_wrapper) return patience_;
  // An interpreter may yet load MPI.
  return launch.by == agent::Placement::By::kMpiLauncher ? absl::Seconds(3) : kFollowsWithin;
}

// Its other nodes are disturbed once, and only if their ranks are overdue or cannot be measured.
void RankScout::LookAtLauncher(pid_t launcher, Watched& watched) {
  const absl::Time now = SteadyNow();
  if (now < watched.next_look || now - watched.since < kFollowsWithin) return;
  const std::string obstacle = ObstacleIn(launcher);
  if (obstacle.empty() && !has_unmeasurable_ && now - watched.since < patience_) return;
  watched.next_look = now + std::min(now - watched.since, absl::Seconds(30));
  const std::optional<std::vector<v1::Job>> jobs = Jobs();
  if (!jobs || stopping_.HasBeenNotified()) return;
  const bool is_whole = absl::c_any_of(*jobs, [](const v1::Job& job) {
    return job.state() == v1::Job::RUNNING && ReportedRanks(job) == job.ranks();
  });
  if (!is_whole && !IsMpiLauncher(launcher)) {
    const bool was_queued = std::exchange(watched.is_queued, !StepOfSrun(launcher));
    if (was_queued && !watched.is_queued) watched = {now};
    if (was_queued || watched.is_queued) return;
  }
  watched.next_look = absl::InfiniteFuture();
  if (is_whole) return;
  Observers observers = ObserversFor({});
  observers.OnNodesOf(launcher);
  if (!observers.has_started_any()) return;
  has_observed_ = true;
  if (!obstacle.empty()) Tell(obstacle);
}

void RankScout::LookAtCommand() {
  const FoundLaunch lone = FoundLaunch::OfLoneProcess(command_);
  const agent::Inside& inside = lone.ranks[0].inside;
  if (!(inside.is_static || inside.library == Library::kUncounted) ||
      AgeOf(command_) < kLoadsWithin)
    return;
  has_observed_ = true;
  ObserversFor({lone}).OnLoneProcess(command_);
  Explain(lone, lone.ranks[0]);
  settled_[{lone.key, 0}] = {command_, false};
}

absl::Duration RankScout::AgeOf(pid_t pid) {
  const absl::Time now = SteadyNow();
  return now - first_seen_.try_emplace(pid, now).first->second;
}

std::optional<std::vector<v1::Job>> RankScout::Jobs() {
  if (!client_.ok()) {
    const absl::StatusOr<v1::Collector> connection = ReadConnectionFile(run_.connection_file);
    client_ =
        connection.ok() ? Client::Connect(*connection, absl::Seconds(1)) : connection.status();
    if (client_.ok()) client_->set_timeout(absl::Seconds(2));
  }
  absl::StatusOr<std::vector<v1::Job>> jobs =
      client_.ok() ? client_->ListJobs(run_.id) : client_.status();
  if (jobs.ok()) return *std::move(jobs);
  client_ = jobs.status();
  return std::nullopt;
}

Observers RankScout::ObserversFor(const LocalLaunch& launch) {
  agent::ObserveRequest request = {.salt = salt_};
  if (const std::optional<std::vector<v1::Job>> jobs = Jobs())
    request.joined = JobToJoin(*client_, *jobs, launch);
  return {run_.variables, request};
}

// Of an MPI that it does not know, the library has told by itself.
void RankScout::Explain(const FoundLaunch& launch, const FoundLaunch::Rank& rank) {
  const std::string name = NameOfProgram(rank.pid);
  if (rank.inside.library == Library::kUncounted) return;
  if (IsUnmeasurable(rank)) {
    Tell(name + (rank.inside.is_static ? " is linked statically, so"
                 : HasMpiInFront(rank)
                     ? " has MPI in front of ranktap's library in its LD_PRELOAD, so"
                     : " has not loaded ranktap's library, which is missing from its LD_PRELOAD. A "
                       "script or a launcher's flag may have replaced that. So"));
  } else if (!rank.inside.has_mpi && !rank.is_wrapper &&
             launch.by == agent::Placement::By::kMpiLauncher) {
    Tell(name + " has loaded no shared MPI library so far. Unless it does,");
  }
}

void RankScout::Tell(const std::string& why) {
  if (std::exchange(has_told_, true)) return;
  Say(why +
      " it is only observed from outside: its time in MPI is estimated, and its calls are not "
      "counted");
}

}  // namespace ranktap::cli
