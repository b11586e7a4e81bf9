// Parses a subcommand's flags and operands into an Invocation. main() calls it before it runs the
// subcommand.
#pragma once

#include <span>

#include "absl/status/statusor.h"
#include "cli/flags/command.h"

namespace ranktap::cli {

// `words` start with the command's name. `settings` are what flags override. With --help, the
// invocation has the option "help" and nothing is checked after it.
absl::StatusOr<Invocation> Parse(const Command& command, std::span<char*> words, Settings settings);

}  // namespace ranktap::cli
