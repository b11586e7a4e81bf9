// Tells the user of each of a run's findings, once: on stderr, and by running their --on-finding
// command. FindingWatcher gives it findings while the job runs, and CloseRun() at the end.
#pragma once

#include <sys/types.h>

#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "ranktap/v1/model.pb.h"

namespace ranktap::cli {

// Any thread may call it.
class FindingNotifier {
 public:
  // Quiet, it prints only that a job hangs. `command` may be empty.
  FindingNotifier(bool quiet, std::string command) : quiet_(quiet), command_(std::move(command)) {}

  void Announce(const v1::Job& job, const v1::Finding& finding);
  // Gives the commands that still run 30 s to end, and announces nothing more.
  void Finish();

 private:
  void Start(const std::string& input) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Reap() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const bool quiet_;
  const std::string command_;
  absl::Mutex mutex_;
  std::set<std::pair<std::string, int>> announced_
      ABSL_GUARDED_BY(mutex_);  // Jobs' and findings' ids.
  std::vector<pid_t> running_ ABSL_GUARDED_BY(mutex_);
  bool is_finished_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace ranktap::cli
