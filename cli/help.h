// Help and the manual's reference page, from the declarations of commands and settings.

#pragma once

#include <string>

#include "cli/command.h"

namespace ranktap::cli {

std::string Overview();
std::string HelpFor(const Command& command);
// docs/commands.md.
std::string Reference();

}  // namespace ranktap::cli
