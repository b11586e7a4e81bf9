// Tells a run's collector what only `ranktap run` knows of how its jobs end. It sends as an agent
// does, so the news can pass through a private collector, or wait in a journal. The helper process
// (helper.h) uses it when the command has ended, or is about to be ended.

#pragma once

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/time/time.h"
#include "cli/launch/run.h"
#include "cli/rpc/client.h"

namespace ranktap::cli {

// A signal that reached the command. None has the number zero.
struct SentSignal {
  void AddTo(v1::Job& job) const;

  int number = 0;
  absl::Time time;
};

// From the job's start; never zero.
int64_t NanosecondsInto(const v1::Job& job, absl::Time time);

// Sends the job's `command_end` and `exit_status` label. It waits half a second at most for the
// collector, and then writes a journal.
void SendCommandEnd(const Run& run, const v1::Job& job);

// Sends each running job's `command_end`, as `tell` has changed it, and then has its totals saved.
// For when they are about to be ended, perhaps with their agents.
absl::Status WarnRunningJobs(const Run& run, const Client& client,
                             absl::FunctionRef<void(v1::Job&)> tell);

}  // namespace ranktap::cli
