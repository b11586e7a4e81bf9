// Parses durations and sizes as people type them, for settings, flags, the collector's filters and
// Slurm's time limit.

#pragma once

#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"

namespace ranktap {

// Reads "500ms", " 500MS", "0.5", "1m30s", "2 min", "7d", "01:30:00" or Slurm's "2-12:00:00". A
// bare number is seconds.
absl::StatusOr<absl::Duration> ParseDuration(absl::string_view text);

// Reads "1G", "1.5 GB" or "512MiB", but not "5m", which could as well be minutes.
std::optional<uint64_t> ParseSize(absl::string_view text);

}  // namespace ranktap
