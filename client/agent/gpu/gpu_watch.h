// Watches a node's GPUs, and which ranks use them. The Node owns one, and each rank's GpuSource
// reads it. On a machine with no GPU it starts neither a process nor a thread.

#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "client/agent/gpu/allocation.h"
#include "client/agent/gpu/device_tally.h"
#include "client/agent/gpu/helper.h"
#include "client/agent/stacks/paced_loop.h"

namespace ranktap::gpu {

// It works on a thread of its own, so it is never destroyed.
class GpuWatch {
 public:
  GpuWatch();

  // For the agent's main thread. False if there is nothing to watch.
  bool Add(const agent::Process& rank);

  // Summed over the devices that the rank uses.
  struct Use {
    DeviceTally::Mean busy, slowed;
    uint64_t peak_memory_bytes = 0;  // Of the fullest.
    bool is_current = false;
  };
  Use UseOf(pid_t rank);
  // Adds its GPUs, and any notice.
  void Describe(pid_t pid, v1::Rank& rank);

 private:
  struct Device {
    DeviceTally tally;
    std::set<pid_t> ranks;
    bool knows_users = false;
    bool has_listed_users = false;
    bool has_other_users = false;
  };

  void TakeReadings();
  void FindUsers(const Reading& reading, Device& device) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool IsGiven(const Device& device) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  bool has_tried_ = false;
  bool is_watching_ = false;
  std::optional<Helper> helper_;  // The thread's own, once it has started.
  absl::Mutex mutex_;
  std::map<pid_t, Allocation> ranks_ ABSL_GUARDED_BY(mutex_);
  std::set<pid_t> with_runtime_ ABSL_GUARDED_BY(mutex_);  // Those that have opened a GPU's driver.
  bool ids_agree_ ABSL_GUARDED_BY(mutex_) = false;        // The driver has named a rank.
  pid_t first_rank_ ABSL_GUARDED_BY(mutex_) = 0;
  std::map<std::pair<bool, int>, Device> devices_ ABSL_GUARDED_BY(mutex_);  // By maker and number.
  absl::Time read_at_ ABSL_GUARDED_BY(mutex_) = absl::InfinitePast();
  std::string trouble_ ABSL_GUARDED_BY(mutex_);
  int rounds_ = 0;
  agent::PacedLoop loop_;
};

}  // namespace ranktap::gpu
