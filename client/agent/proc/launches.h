// Finds the ranks that run on this node, by their environments and their parents, and sorts them by
// the launch that started them. `ranktap attach`, `ranktap run` and an observing agent all use it.

#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "client/agent/proc/inside.h"
#include "client/agent/proc/process.h"

namespace ranktap::agent {

// What a process's launcher has told it.
struct Placement {
  enum class By : uint8_t { kMpiLauncher, kSlurm, kWorkers };

  // Nothing if it is no rank.
  static std::optional<Placement> Of(const Process& process, const Environment& environment);

  uint64_t launch = 0;  // The same on all nodes.
  int rank = 0;
  int ranks = 1;
  By by = By::kMpiLauncher;
};

// The part of a launch that is on one node.
struct FoundLaunch {
  struct Rank {
    int number;
    pid_t pid;
    pid_t top;  // The process that the launcher started, which may be a script.
    Inside inside;
    bool is_wrapper;  // A shell or the like, which may yet start the program.
  };

  // A process that no launcher started, as a job by itself.
  static FoundLaunch OfLoneProcess(pid_t pid);

  bool Has(Inside::Library library) const;
  // The Job.run_id of its jobs: that of its `ranktap run`, or else one made from its key.
  std::string RunId() const;

  uint64_t key = 0;
  int size = 1;
  Placement::By by = Placement::By::kMpiLauncher;
  std::string node;
  Environment environment;  // Of its first rank.
  std::vector<Rank> ranks;  // In order.
};

// Ours alone.
std::vector<pid_t> UsersProcesses();
// With `root`. Those that `is_left_out` names go, with all below them.
std::vector<pid_t> ProcessTree(pid_t root, absl::FunctionRef<bool(pid_t)> is_left_out);

// Of the processes that share a rank's variables, such as a script and its program, it takes the
// one that uses MPI; or else the first that is no shell. It leaves out a launcher's own daemons.
// The parts of a launch come together.
std::vector<FoundLaunch> LaunchesAmong(
    const std::vector<pid_t>& processes,
    absl::FunctionRef<bool(pid_t, const Environment&)> is_wanted = [](pid_t, const Environment&) {
      return true;
    });

}  // namespace ranktap::agent
