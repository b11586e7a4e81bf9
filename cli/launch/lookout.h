#pragma once

#include <sys/types.h>

#include <map>
#include <string>

#include "absl/synchronization/notification.h"
#include "cli/client.h"
#include "cli/launch/closing.h"
#include "cli/launch/herald.h"
#include "core/settings.h"

namespace ranktap::cli {

// Follows a run's findings while its command runs, on a thread of its own, and ends the command if
// the user has asked for that. The process exits without waiting for the thread, so a collector
// that hangs cannot delay it; hence a Lookout is never destroyed.
class Lookout {
 public:
  // `command` is our child.
  static Lookout& Start(Run run, const Settings& settings, pid_t command);

  Herald& herald() { return herald_; }
  // Finishes ending the command's processes, if it has begun to.
  void Stop();

 private:
  Lookout(Run run, const Settings& settings, pid_t command);

  void Follow();
  absl::Status Look(const Client& client);
  void EndTheJob();

  const Run run_;
  const Settings settings_;
  const pid_t command_;
  Herald herald_;
  std::map<std::string, int> seen_;  // How many findings each job had, by id.
  absl::Notification stopping_;
  absl::Mutex ending_;  // Held while it ends the job.
};

}  // namespace ranktap::cli
