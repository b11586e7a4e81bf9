// The reference to all commands and flags: as Markdown, as a man page, or as completion for bash.
// main() prints it for `ranktap reference`.

#pragma once

#include <string>

#include "absl/status/status.h"

namespace ranktap::cli {

// docs/commands.md.
std::string Markdown();

// For `ranktap reference markdown|man|bash`, which only the build calls.
absl::Status PrintReference(const std::string& form);

}  // namespace ranktap::cli
