#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace ranktap {

// The words as exec takes them. They point into `words`.
std::vector<char*> ArgvOf(const std::vector<std::string>& words);

// Runs a helper with no input, and returns its stdout and stderr together. If it fails, they are
// the message; if it takes too long, it is killed.
absl::StatusOr<std::string> OutputOf(const std::vector<std::string>& command,
                                     absl::Duration timeout);

}  // namespace ranktap
