#include "client/agent/gpu/gpu_watch.h"

#include <algorithm>
#include <span>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/os/clock.h"
#include "core/os/system.h"

namespace ranktap::gpu {
namespace {

// In a container, a driver tells the ids that processes have outside it.
bool SharesIdsWithDriver() {
  std::error_code error;
  static const bool is_first = fs::read_symlink("/proc/self/ns/pid", error) == "pid:[4026531836]";
  return is_first;
}

bool HasOpenedDriver(pid_t pid) {
  const std::string maps = ReadFile(absl::StrCat("/proc/", pid, "/maps")).value_or("");
  return absl::StrContains(maps, "/dev/nvidia") || absl::StrContains(maps, "/dev/kfd");
}

}  // namespace

GpuWatch::GpuWatch()
    : loop_(0.002, [this] {
        TakeReadings();
        return absl::Nanoseconds(kBetweenReadingsNs / 2);
      }) {}

bool GpuWatch::Add(const agent::Process& rank) {
  if (has_tried_ && !is_watching_) return false;
  const agent::Environment environment = rank.ReadEnvironment();
  if (!std::exchange(has_tried_, true)) {
    helper_ = Helper::Start(environment, SteadyNow());
    is_watching_ = helper_ && loop_.Start();
  }
  const absl::MutexLock lock(&mutex_);
  if (ranks_.empty()) first_rank_ = rank.pid();
  ranks_.emplace(rank.pid(), environment);
  return is_watching_;
}

void GpuWatch::TakeReadings() {
  const std::vector<Reading> readings = helper_->Take(SteadyNow());
  std::vector<pid_t> doubted;
  {
    const absl::MutexLock lock(&mutex_);
    trouble_ = helper_->trouble();
    for (const Reading& reading : readings) {
      Device& device = devices_[{reading.is_amd, reading.number}];
      device.tally.Add(reading);
      FindUsers(reading, device);
      read_at_ = SteadyNow();
    }
    const bool has_doubt = std::ranges::any_of(
        devices_, [trusts = ids_agree_ || SharesIdsWithDriver()](const auto& each) {
          return !trusts || !each.second.has_listed_users;
        });
    for (const auto& [pid, allocation] : ranks_) {
      if (has_doubt && rounds_ % 8 == 0 && !with_runtime_.contains(pid)) doubted.push_back(pid);
    }
    rounds_ += has_doubt ? 1 : 0;
  }
  std::erase_if(doubted, std::not_fn(HasOpenedDriver));
  const absl::MutexLock lock(&mutex_);
  with_runtime_.insert(doubted.begin(), doubted.end());
}

void GpuWatch::FindUsers(const Reading& reading, Device& device) {
  const std::span users(reading.users.data(),
                        std::min<size_t>(std::max(reading.user_count, 0), reading.users.size()));
  bool has_strangers = false;
  for (pid_t pid : users) {
    if (ranks_.contains(pid)) device.ranks.insert(pid);
    has_strangers |= !ranks_.contains(pid);
    ids_agree_ |= ranks_.contains(pid);
  }
  device.has_other_users |= has_strangers;
  device.has_listed_users |= reading.user_count >= 0;
  // A container's driver may hide processes, or give ids that mean nothing here.
  device.knows_users =
      device.has_listed_users && (ids_agree_ || SharesIdsWithDriver() || with_runtime_.empty());
  if (device.knows_users) return;
  for (pid_t pid : with_runtime_) {
    if (ranks_.at(pid).IsOnly(reading)) device.ranks.insert(pid);
  }
}

bool GpuWatch::IsGiven(const Device& device) const {
  const bool uses_any =
      !with_runtime_.empty() ||
      std::ranges::any_of(devices_, [](const auto& each) { return !each.second.ranks.empty(); });
  return !(device.knows_users && device.has_other_users) &&
         std::ranges::any_of(ranks_, [&](const auto& rank) {
           return rank.second.Has(device.tally.latest(), uses_any);
         });
}

GpuWatch::Use GpuWatch::UseOf(pid_t rank) {
  const absl::MutexLock lock(&mutex_);
  Use use = {.is_current = SteadyNow() - read_at_ < absl::Nanoseconds(4 * kBetweenReadingsNs)};
  for (const auto& [key, device] : devices_) {
    if (!device.ranks.contains(rank)) continue;
    for (auto [ours, theirs] :
         {std::pair(&use.busy, device.tally.busy()), {&use.slowed, device.tally.slowed()}})
      *ours = {ours->sum + theirs.sum, ours->time_ns + theirs.time_ns};
    use.peak_memory_bytes =
        std::max(use.peak_memory_bytes, device.tally.totals().peak_memory_bytes());
  }
  return use;
}

void GpuWatch::Describe(pid_t pid, v1::Rank& rank) {
  const absl::MutexLock lock(&mutex_);
  int nvidia_count = 0;
  for (const auto& [key, device] : devices_) {
    if (!key.first) nvidia_count = device.tally.latest().count;
    const bool is_used = device.ranks.contains(pid);
    if (!is_used && (pid != first_rank_ || !device.ranks.empty() || !IsGiven(device))) continue;
    v1::Gpu& gpu = *rank.add_gpus() = device.tally.totals();
    if (key.first) gpu.set_number(nvidia_count + gpu.number());
    gpu.set_is_used(is_used);
    gpu.set_knows_users(device.knows_users);
  }
  if (!trouble_.empty()) rank.add_notices(trouble_);
}

}  // namespace ranktap::gpu
