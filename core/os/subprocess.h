// Starts other programs and detaches children. The commands use it, and so does the agent, to ask
// Slurm.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "core/os/descriptor.h"
#include "core/os/system.h"

namespace ranktap {

// The words as exec takes them. They point into `words`.
std::vector<char*> ArgvOf(const std::vector<std::string>& words);

// For a forked child that is to outlive its parent's terminal, folder and descriptors, so that
// whoever waits for one of those to close does not wait for it. Returns `kept` under a new number.
// stderr is appended to `log`.
Descriptor Detach(int kept, const fs::path& log);

// Runs a helper with no input, and returns its stdout and stderr together. If it fails, they are
// the message; if it takes too long, it is killed. It has our environment unless given one.
absl::StatusOr<std::string> OutputOf(
    const std::vector<std::string>& command, absl::Duration timeout,
    const std::optional<std::vector<std::string>>& environment = std::nullopt);

}  // namespace ranktap
