// The helper process of `ranktap run`, which cli/commands/run.cc starts. `run` stands between a job
// and its caller, so it only passes on signals and waits. Everything that uses gRPC could hang or
// die, and so runs in the helper.
//
//   caller ── run ─┬─ command ── ranks      All three are in one process group. A signal to the
//                  └─ helper                group reaches the helper too, and one to run does not.

#pragma once

#include <sys/types.h>

#include <csignal>
#include <optional>

#include "absl/time/time.h"
#include "cli/launch/run.h"
#include "core/config/settings.h"
#include "core/os/descriptor.h"

namespace ranktap::cli {

// The exit status of a run that --kill-on-stall has ended. It is that of `timeout` too.
inline constexpr int kStallKillStatus = 124;

// Starts the helper, and is `run`'s end of the socket between the two.
class Helper {
 public:
  // After StartChild(), whose blocked signals the helper needs. If the helper cannot start, this
  // prints a warning, and the methods work without it.
  Helper(const Run& run, const Settings& settings, pid_t command);

  // For a signal that this process has got: whether the command has yet to get it. If the signal
  // may end the job, this first gives the helper a second to save the totals.
  bool CommandMissed(const siginfo_t& signal);

  // Waits for the run's summary, and no more than 5 s after a signal to end. Takes the command's
  // status and returns the run's, both as from wait().
  int Finish(int status);

 private:
  struct Message;

  [[noreturn]] static void Serve(int line, const Run& run, const Settings& settings, pid_t command);
  std::optional<Message> Receive(absl::Time deadline);

  pid_t pid_ = -1;
  Descriptor line_;
  int questions_ = 0;
  bool is_stall_kill_ = false;
};

}  // namespace ranktap::cli
