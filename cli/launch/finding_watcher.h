// Follows a run's findings while its command runs, and ends the command if --kill-on-stall asks for
// that. The helper process of `ranktap run` (helper.h) starts it.
#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <string>

#include "absl/synchronization/notification.h"
#include "cli/launch/finding_notifier.h"
#include "cli/launch/run.h"
#include "cli/rpc/client.h"
#include "core/config/settings.h"

namespace ranktap::cli {

// It works on a thread of its own. The process exits without waiting for the thread, so a collector
// that hangs cannot delay it; hence a FindingWatcher is never destroyed.
class FindingWatcher {
 public:
  // `before_kill` is called, on that thread, if it is about to end `command`.
  static FindingWatcher& Start(Run run, const Settings& settings, pid_t command,
                               std::function<void()> before_kill);

  FindingNotifier& notifier() { return notifier_; }
  // Finishes ending the command's processes, if it has begun to, and returns whether it has.
  bool Stop();

 private:
  FindingWatcher(Run run, const Settings& settings, pid_t command,
                 std::function<void()> before_kill);

  void Follow();
  absl::Status Look(const Client& client);
  bool HasNews(const v1::Job& job);
  bool CallsForKill(const v1::Finding& finding) const;
  absl::Status KillIfStillStuck(const Client& client, const std::string& job_id);
  void EndTheJob();

  const Run run_;
  const Settings settings_;
  const pid_t command_;
  const std::function<void()> before_kill_;
  FindingNotifier notifier_;
  std::map<std::string, int> looks_while_lost_;  // By id.
  std::map<std::string, int> seen_;              // How many findings each job had, by id.
  absl::Notification stopping_;
  absl::Mutex ending_;  // Held while it ends the job.
  bool has_killed_ ABSL_GUARDED_BY(ending_) = false;
};

}  // namespace ranktap::cli
