// All commands and flags at once, for the manual and for the shell.

#pragma once

#include <string>

#include "absl/status/status.h"

namespace ranktap::cli {

// docs/commands.md.
std::string Markdown();

// For `ranktap reference markdown|man|bash`, which only the build calls.
absl::Status PrintReference(const std::string& form);

}  // namespace ranktap::cli
