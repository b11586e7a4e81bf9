// The last step of `ranktap run`. Its helper process (helper.h) takes it once the user's command
// has ended.
#pragma once

#include "absl/time/time.h"
#include "cli/launch/command_end.h"
#include "cli/launch/finding_notifier.h"
#include "cli/launch/run.h"

namespace ranktap::cli {

// How a run's command ended.
struct Exit {
  int status = 0;  // As a shell gives it.
  absl::Time time;
  SentSignal signal;          // One that it was sent shortly before.
  bool was_observed = false;  // Whether agents were started for ranks without the library.
};

// Waits a moment for the run's jobs to be whole, records their end, and sums them up on stderr. If
// it hangs, it kills the process.
void CloseRun(const Run& run, const Exit& exit, FindingNotifier& notifier);

}  // namespace ranktap::cli
