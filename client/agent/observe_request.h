// What the `ranktap` command says to `ranktap-agent observe` on a node, and what that answers. Both
// are plain words, since they may pass through ssh or srun. They may change with any release.

#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace ranktap::agent {

struct ObserveRequest {
  enum class Scope : uint8_t {
    kLaunch,         // `target` is a FoundLaunch's key, in decimal.
    kLoneProcess,    // Its id.
    kSlurm,          // JOB or JOB.STEP.
    kLauncherPorts,  // Those on which the launcher listens, between commas.
  };

  static std::optional<ObserveRequest> FromWords(std::span<char*> words);
  // They begin with "observe".
  std::vector<std::string> ToWords() const;

  // The id of a job that is not joined.
  std::string NewJobId(uint64_t launch_key) const;

  Scope scope = Scope::kLaunch;
  std::string target;
  uint64_t salt = 0;  // Tells the jobs of one launch apart.
  // A job that lacks ranks, which those of a launch of its size join. None has the size zero.
  struct Joined {
    std::string id = "-";
    int size = 0;
    int64_t age_ns = 0;
    bool is_measured = false;
    int observed_ranks = 0;  // So far. The agent is not told.
  } joined;
  // Whether it is a task of a Slurm step, which ends when the task does.
  bool is_step = false;
};

// One line for each launch that was found, and then one that is kDone.
struct ObserveAnswer {
  enum class Outcome : uint8_t { kObserved, kMeasured, kObservedAlready, kDone };

  // Nothing for any other line.
  static std::optional<ObserveAnswer> FromLine(absl::string_view line);
  std::string ToLine() const;

  Outcome outcome = Outcome::kDone;
  std::string job = "-";
  int ranks = 0;
};

}  // namespace ranktap::agent
