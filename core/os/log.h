// The collector's log, which its daemon and ingest code write to.

#pragma once

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace ranktap {

// Writes a dated line to stderr. Senders retry, so a line is not repeated within an hour.
void Log(absl::string_view what, const absl::Status& why = absl::OkStatus());

}  // namespace ranktap
