// The agent's end of ranktap-gpu: starts it, takes its readings, and notices when it fails. The
// GpuWatch has one.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "client/agent/gpu/reading.h"
#include "client/agent/proc/process.h"

namespace ranktap::gpu {

class Helper {
 public:
  // Nothing on a machine that shows no sign of a GPU. It gets the environment of a rank, and so
  // finds the library that the rank would. It dies with the thread that calls this.
  static std::optional<Helper> Start(const agent::Environment& environment, absl::Time now);

  // Those that have come since the last call. It never waits.
  std::vector<Reading> Take(absl::Time now);
  // The latest thing that has gone wrong, as a sentence; or empty.
  const std::string& trouble() const { return trouble_; }

 private:
  pid_t pid_ = 0;
  Descriptor pipe_;
  absl::Time heard_at_;
  std::string trouble_;
};

}  // namespace ranktap::gpu
