// The help text, made from the declarations of commands and settings. main() prints it, and
// reference.cc builds the manual from the same parts.

#pragma once

#include <string>
#include <vector>

#include "cli/flags/command.h"

namespace ranktap::cli {

inline constexpr char kVersion[] = "0.1.0";
inline constexpr char kPurpose[] = "shows what an MPI job is doing while it runs";
inline constexpr char kJobNote[] =
    "JOB is an id, a unique prefix of one, a name (its newest run), a scheduler's id, or `last`, "
    "which is the default. Commands that only read a job also take the path of its archive.";

struct FlagHelp {
  Option flag;
  std::string variable;  // Empty if it has none.
  std::string text;
};

std::vector<Command> PublicCommands();
std::vector<FlagHelp> HelpOfFlags(const Command& command);
// "-o, --output FILE"
std::string Spelling(const Option& flag);
std::string Usage(const Command& command);

std::string Overview();
std::string HelpFor(const Command& command);

}  // namespace ranktap::cli
