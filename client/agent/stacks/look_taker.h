// Takes looks at one rank's first thread, without stopping it. The Looker has one for each rank.

#pragma once

#include <optional>
#include <string>

#include "client/agent/proc/process.h"
#include "client/agent/stacks/look.h"
#include "client/agent/stacks/perf_event.h"
#include "client/agent/stacks/unwinder.h"

namespace ranktap::agent {

// A thread that sleeps is read where it lies. One that runs, or waits for a core, is captured when
// it next runs its own code. So time in the kernel counts for the call that led there.
class LookTaker {
 public:
  // `expects_mpi` if an MPI's launcher started it. `unwinder` must outlive it.
  LookTaker(pid_t pid, bool expects_mpi, Unwinder& unwinder)
      : process_(pid), expects_mpi_(expects_mpi), unwinder_(unwinder) {}

  // Asks for a look at this moment, and gives the one that was asked for before, if it has come.
  std::optional<Look> Next();

  // Why the latest look that could not be read was not, as a clause; or empty.
  const std::string& obstacle() const { return obstacle_; }
  // The file that holds its MPI, or empty while none is known.
  const std::string& mpi_library() const { return mpi_library_; }

 private:
  // Whether a capture has come.
  bool Collect();
  std::optional<Look> Arm();
  std::optional<Look> ReadInPlace(const Process::State& state);
  Look LookAt(const Capture& capture, const ScriptStack& script);
  Look Unread(std::string why);
  void ReadMappings();

  Process process_;
  const bool expects_mpi_;
  Unwinder& unwinder_;
  absl::StatusOr<Mappings> mappings_;
  absl::Time mapped_at_ = absl::InfinitePast();
  std::optional<PerfEvent> event_;
  bool is_armed_ = false;
  bool awaits_capture_ = false;
  Registers captured_registers_;
  std::string captured_stack_;
  ScriptStack armed_script_;  // As of the capture that is awaited.
  std::optional<Look> ready_;
  std::string obstacle_;
  std::string mpi_library_;
};

}  // namespace ranktap::agent
