#include "client/agent/sources/node_watch.h"

#include <algorithm>
#include <bit>
#include <cinttypes>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "client/agent/proc/cgroup.h"
#include "core/os/clock.h"

namespace ranktap::agent {
namespace {

std::string TextOf(const fs::path& file) { return file.empty() ? "" : ReadFile(file).value_or(""); }

// The counts of the innermost cgroup that limits the process's CPU time.
fs::path ThrottlingFileOf(pid_t pid, const fs::path& root) {
  const Cgroup cgroup = Cgroup::Of(pid, "cpu", root);
  for (const fs::path& folder : cgroup.folders) {
    const std::string quota =
        TextOf(folder / (cgroup.is_version_1 ? "cpu.cfs_quota_us" : "cpu.max"));
    if (std::atoll(quota.c_str()) > 0) return folder / "cpu.stat";
  }
  return {};
}

// Only version 2 tells a cgroup's own.
fs::path PressureFileOf(pid_t pid, const fs::path& root) {
  for (const fs::path& folder : Cgroup::Of(pid, "memory", root).folders) {
    if (!TextOf(folder / "memory.pressure").empty()) return folder / "memory.pressure";
  }
  return root / "proc/pressure/memory";
}

std::map<int, uint64_t> BusyNsByCore(const std::string& stat) {
  std::map<int, uint64_t> busy;
  for (absl::string_view line : absl::StrSplit(stat, '\n')) {
    int core = 0;
    uint64_t user = 0, nice = 0, system = 0;
    if (line.substr(0, 3) == "cpu" && line.substr(3, 1) != " " &&
        std::sscanf(std::string(line).c_str(), "cpu%d %" SCNu64 " %" SCNu64 " %" SCNu64, &core,
                    &user, &nice, &system) == 4)
      busy[core] = (user + nice + system) * (1'000'000'000 / sysconf(_SC_CLK_TCK));
  }
  return busy;
}

}  // namespace

NodeWatch::NodeWatch(fs::path root)
    : root_(std::move(root)), loop_(0.002, [this] {
        Read(SteadyNow());
        return absl::Milliseconds(500);
      }) {}

size_t NodeWatch::Add(pid_t pid) {
  Rank rank = {Process(pid), {pid, pid}, ThrottlingFileOf(pid, root_), PressureFileOf(pid, root_)};
  rank.cpu_ns = rank.process.CpuNanoseconds();
  const absl::MutexLock lock(&mutex_);
  ranks_.push_back(std::move(rank));
  totals_.emplace_back();
  return ranks_.size() - 1;
}

Figures NodeWatch::TotalsOf(size_t place) {
  const absl::MutexLock lock(&mutex_);
  return totals_[place];
}

void NodeWatch::Read(absl::Time now) {
  std::vector<Rank*> ranks;
  {
    const absl::MutexLock lock(&mutex_);
    for (Rank& rank : ranks_) ranks.push_back(&rank);
  }
  const double elapsed_ns =
      std::max(absl::ToDoubleNanoseconds(now - std::exchange(read_at_, now)), 0.0);
  ReadCounts(ranks);
  ReadOthersLoad(ranks, elapsed_ns);
  ReadClocks(ranks, elapsed_ns);
  const absl::MutexLock lock(&mutex_);
  for (size_t place = 0; place < ranks.size(); ++place)
    totals_[place].Merge(std::exchange(ranks[place]->change, {}));
}

void NodeWatch::ReadCounts(const std::vector<Rank*>& ranks) {
  std::map<fs::path, std::string> texts;  // Most ranks share them.
  const auto number = [&](const fs::path& file, const char* label) {
    const auto [text, is_new] = texts.try_emplace(file);
    if (is_new) text->second = TextOf(file);
    return NumberAfter(text->second, label);
  };
  const uint64_t swapped = getpagesize() * number(root_ / "proc/vmstat", "pswpin ");
  for (Rank* rank : ranks) {
    const uint64_t throttled = 1000 * number(rank->throttling, "throttled_usec ") +
                               number(rank->throttling, "throttled_time ");
    for (const auto& [metric, count] : {std::pair(kThrottledTime, throttled),
                                        {kMemoryStallTime, 1000 * number(rank->pressure, "total=")},
                                        {kSwappedInBytes, swapped}}) {
      uint64_t& known = rank->counts.try_emplace(metric, count).first->second;
      if (count > known) rank->change.Set(metric, count - std::exchange(known, count));
    }
  }
}

// It is what ran on a rank's cores, less all ranks that may have run there. So it is never too
// much.
void NodeWatch::ReadOthersLoad(const std::vector<Rank*>& ranks, double elapsed_ns) {
  constexpr double kLeastShare = 0.1;  // The counts are coarse, and the agent is among the others.
  const auto before = std::exchange(busy_ns_, BusyNsByCore(TextOf(root_ / "proc/stat")));
  struct Group {
    std::vector<Rank*> ranks;
    double cpu_ns = 0;
  };
  std::map<std::vector<int>, Group> groups;  // By their cores.
  std::map<int, std::vector<const Group*>> users;
  bool is_whole = true;
  for (Rank* rank : ranks) {
    const uint64_t cpu_ns = rank->process.HasExited() ? 0 : rank->process.CpuNanoseconds();
    const uint64_t earlier = std::exchange(rank->cpu_ns, cpu_ns);
    is_whole &= cpu_ns >= earlier;
    if (cpu_ns == 0) continue;
    // A runtime binds its threads when it starts them, which is mostly soon.
    if (const uint64_t age = ++rank->readings; std::has_single_bit(age) || age % 64 == 0)
      rank->cores = rank->process.Cores();
    Group& group = groups[rank->cores];
    group.ranks.push_back(rank);
    group.cpu_ns += static_cast<double>(cpu_ns - earlier);
  }
  if (!is_whole || before.size() != busy_ns_.size()) return;
  for (const auto& [cores, group] : groups) {
    for (int core : cores) users[core].push_back(&group);
  }
  for (const auto& [cores, group] : groups) {
    double others_ns = 0;
    absl::flat_hash_set<const Group*> sharers;
    for (int core : cores) {
      if (before.contains(core)) others_ns += static_cast<double>(busy_ns_[core] - before.at(core));
      sharers.insert(users[core].begin(), users[core].end());
    }
    for (const Group* sharer : sharers) others_ns -= sharer->cpu_ns;
    others_ns /= static_cast<double>(std::max<size_t>(cores.size(), 1));
    if (others_ns <= kLeastShare * elapsed_ns) continue;
    for (Rank* rank : group.ranks)
      rank->change.SetNumber(kOthersCpuTime, std::min(others_ns, elapsed_ns));
  }
}

void NodeWatch::ReadClocks(const std::vector<Rank*>& ranks, double elapsed_ns) {
  constexpr size_t kMostAtOnce = 8;
  for (size_t left = std::min(ranks.size(), kMostAtOnce); left > 0; --left) {
    Rank& rank = *ranks[next_clock_++ % ranks.size()];
    const std::string kilohertz =
        TextOf(root_ / absl::StrCat("sys/devices/system/cpu/cpu", rank.first_thread.ReadStat().core,
                                    "/cpufreq/scaling_cur_freq"));
    if (!kilohertz.empty()) rank.megahertz = static_cast<double>(NumberAfter(kilohertz, "")) / 1e3;
  }
  for (Rank* rank : ranks) rank->change.SetNumber(kMegacycles, rank->megahertz * elapsed_ns / 1e9);
}

}  // namespace ranktap::agent
