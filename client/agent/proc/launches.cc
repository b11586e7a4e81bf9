#include "client/agent/proc/launches.h"

#include <sys/stat.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "client/record/launch_variables.h"
#include "core/os/system.h"
#include "core/os/variables.h"

namespace ranktap::agent {
namespace {

// As the kernel keeps names: the first 15 letters.
constexpr std::string_view kNeverRanks[] = {
    "ranktap", "ranktap-agent", "ranktap-gpu", "run-helper",      "task-epilog",     "orted",
    "prted",   "srun",          "torchrun",    "hydra_pmi_proxy", "hydra_bstrap_pr", "pt_elastic"};
constexpr std::string_view kWrappers[] = {"sh",   "bash", "dash",    "zsh",  "ksh",    "csh",
                                          "tcsh", "env",  "timeout", "time", "stdbuf", "nice"};

std::string LinkOf(pid_t pid, const char* name) {
  std::error_code error;
  return fs::read_symlink(absl::StrCat("/proc/", pid, "/", name), error);
}

// Scripts go by their own names, so this goes by the file that runs.
bool IsWrapper(pid_t pid) {
  return std::ranges::count(kWrappers, fs::path(LinkOf(pid, "exe")).filename().string()) > 0;
}

// A container with its own name and network is a host of its own.
bool IsOnThisHost(pid_t pid) {
  return LinkOf(pid, "ns/uts") == LinkOf(getpid(), "ns/uts") ||
         LinkOf(pid, "ns/net") == LinkOf(getpid(), "ns/net");
}

// By the address of mpiexec, and the number of the world, in the arguments of the rank's proxy.
uint64_t HydraKeyAbove(const Process& rank) {
  for (pid_t pid = rank.ReadFamily().parent; pid > 1; pid = Process(pid).ReadFamily().parent) {
    const std::vector<std::string> words = Process(pid).Arguments();
    const auto after = [&](const char* flag) {
      const auto found = std::find(words.begin(), words.end() - 1, flag);
      return found == words.end() - 1 ? "" : found[1];
    };
    if (const std::string port = after("--control-port"); !port.empty())
      return Mix(Hash(port), Hash(after("--pgid")));
  }
  return 0;
}

struct Candidate {
  pid_t pid;
  pid_t parent;
  Placement placement;
  Environment environment;
};

FoundLaunch::Rank Choose(const std::vector<const Candidate*>& sharers) {
  const Candidate* top = *std::ranges::min_element(sharers, {}, [&](const Candidate* each) {
    return std::ranges::count(sharers, each->parent, &Candidate::pid);
  });
  std::vector<FoundLaunch::Rank> all;
  std::vector<std::tuple<bool, bool, bool, bool, pid_t>> order;
  for (const Candidate* each : sharers) {
    const Inside inside = Inside::Of(each->pid);
    const auto parent = std::ranges::find(sharers, each->parent, &Candidate::pid);
    const bool is_below = parent != sharers.end() && !IsWrapper((*parent)->pid);
    all.push_back({each->placement.rank, each->pid, top->pid, inside, IsWrapper(each->pid)});
    order.emplace_back(inside.library != Inside::Library::kMeasuring, !inside.has_mpi,
                       all.back().is_wrapper, is_below, each->pid);
  }
  return all[std::ranges::min_element(order) - order.begin()];
}

}  // namespace

std::optional<Placement> Placement::Of(const Process& process, const Environment& environment) {
  using record::FirstNumber;
  Placement placement;
  if (record::IsWorkerIn(environment, process.pid())) {
    placement = {record::WorkersKeyIn(environment), FirstNumber(environment, {"RANK"}),
                 FirstNumber(environment, {"WORLD_SIZE"}), By::kWorkers};
  } else {
    placement.rank = record::LauncherRankIn(environment, process.pid());
    placement.ranks = FirstNumber(
        environment, {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "FLUX_JOB_SIZE", "SLURM_STEP_NUM_TASKS"});
    if (placement.rank < 0 || placement.rank >= placement.ranks) return std::nullopt;
    // The shell of `srun --pty` itself.
    if (environment("SLURM_PTY_PORT") != nullptr && getsid(process.pid()) == process.pid() &&
        FirstNumber(environment, {"SLURM_TASK_PID"}) == process.pid() && IsWrapper(process.pid()))
      return std::nullopt;
    if (environment("PMI_RANK") != nullptr) placement.launch = HydraKeyAbove(process);
    if (placement.launch == 0) placement.launch = record::LaunchKeyIn(environment);
    if (placement.launch == 0)
      placement.launch = Mix(Hash(HostName()), process.ReadFamily().parent);
    if (placement.launch == record::SlurmStepKeyIn(environment)) placement.by = By::kSlurm;
  }
  if (std::ranges::count(kNeverRanks, process.Name()) > 0) return std::nullopt;
  placement.launch = Mix(placement.launch, Hash(environment.Get(kRunIdVariable)));
  return placement;
}

FoundLaunch FoundLaunch::OfLoneProcess(pid_t pid) {
  return {.key = Mix(Hash(HostName()), pid),
          .node = NodeName(),
          .environment = Process(pid).ReadEnvironment(),
          .ranks = {{0, pid, pid, Inside::Of(pid), false}}};
}

bool FoundLaunch::Has(Inside::Library library) const {
  return std::ranges::any_of(ranks,
                             [&](const Rank& rank) { return rank.inside.library == library; });
}

std::string FoundLaunch::RunId() const {
  const std::string of_run = environment.Get(kRunIdVariable);
  return of_run.empty() ? absl::StrCat(absl::Hex(key, absl::kZeroPad16)) : of_run;
}

std::vector<pid_t> UsersProcesses() {
  std::vector<pid_t> ours;
  std::error_code error;
  for (fs::directory_iterator entry("/proc", error), end; !error && entry != end;
       entry.increment(error)) {
    struct stat status {};
    if (pid_t pid = 0; absl::SimpleAtoi(entry->path().filename().string(), &pid) &&
                       stat(entry->path().c_str(), &status) == 0 && status.st_uid == geteuid())
      ours.push_back(pid);
  }
  return ours;
}

std::vector<pid_t> ProcessTree(pid_t root, absl::FunctionRef<bool(pid_t)> is_left_out) {
  std::vector<pid_t> tree;
  for (std::vector<pid_t> next = {root}; !next.empty();) {
    const pid_t pid = next.back();
    next.pop_back();
    if (is_left_out(pid)) continue;
    tree.push_back(pid);
    std::ranges::copy(Process(pid).Children(), std::back_inserter(next));
  }
  return tree;
}

std::vector<FoundLaunch> LaunchesAmong(
    const std::vector<pid_t>& processes,
    absl::FunctionRef<bool(pid_t, const Environment&)> is_wanted) {
  std::map<pid_t, Candidate> candidates;
  for (pid_t pid : processes) {
    const Process process(pid);
    Environment environment = process.ReadEnvironment();
    if (!is_wanted(pid, environment)) continue;
    const std::optional<Placement> placement = Placement::Of(process, environment);
    if (placement && IsOnThisHost(pid))
      candidates[pid] = {pid, process.ReadFamily().parent, *placement, std::move(environment)};
  }
  // A launch whose processes have started another is that one's scaffolding.
  std::set<uint64_t> scaffolds;
  std::map<std::pair<uint64_t, std::string>, std::map<int, std::vector<const Candidate*>>> sorted;
  for (const auto& [pid, each] : candidates) {
    for (pid_t above = each.parent; above > 1; above = Process(above).ReadFamily().parent) {
      const auto known = candidates.find(above);
      if (known == candidates.end()) continue;
      if (known->second.placement.launch != each.placement.launch)
        scaffolds.insert(known->second.placement.launch);
      break;
    }
    const std::string node = each.environment.Get(kNodeVariable);
    sorted[{each.placement.launch, node.empty() ? HostName() : node}][each.placement.rank]
        .push_back(&each);
  }
  std::vector<FoundLaunch> launches;
  for (const auto& [place, ranks] : sorted) {
    const Candidate& first = *ranks.begin()->second.front();
    FoundLaunch launch = {place.first, first.placement.ranks, first.placement.by, place.second,
                          first.environment};
    for (const auto& [number, sharers] : ranks) {
      if (number < launch.size) launch.ranks.push_back(Choose(sharers));
    }
    const bool has_mpi =
        std::ranges::any_of(launch.ranks, &Inside::has_mpi, &FoundLaunch::Rank::inside);
    // A rank that has yet to start its MPI program is its script, and not what that runs meanwhile.
    for (FoundLaunch::Rank& rank : launch.ranks) {
      if (has_mpi && !rank.inside.has_mpi && !rank.inside.is_static && rank.pid != rank.top)
        rank = {rank.number, rank.top, rank.top, Inside::Of(rank.top), IsWrapper(rank.top)};
    }
    if (has_mpi || !scaffolds.contains(launch.key)) launches.push_back(std::move(launch));
  }
  return launches;
}

}  // namespace ranktap::agent
