// How a subcommand is declared (Command), and what the user typed for it (Invocation). Each
// subcommand has a file of its own in cli/commands, where list.cc lists them. The parser and the
// help both work from these declarations.

#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/config/settings.h"

namespace ranktap::cli {

// A flag that shapes one command's output, and so has no variable.
struct Option {
  const char* name;
  const char* operand;  // Empty for a switch.
  const char* help;
  char letter = 0;
};

struct Invocation {
  bool Has(const std::string& option) const { return options.contains(option); }
  std::string Get(const std::string& option, const std::string& fallback = "") const {
    return Has(option) ? options.at(option) : fallback;
  }
  // The JOB operand of a command that has just that one.
  std::string job() const { return operands.empty() ? "last" : operands.front(); }

  Settings settings;
  std::map<std::string, std::string> variables;  // The settings given as flags, by variable.
  std::map<std::string, std::string> options;
  std::vector<std::string> operands;
};

struct Command {
  const char* name;
  // One word for each, "[optional]" in brackets, and "[any number]*". "COMMAND..." takes all from
  // its first word on.
  const char* operands;
  const char* summary;  // Null for one that only ranktap itself calls.
  const char* example;
  std::vector<Option> options;
  // Returns the exit status.
  absl::StatusOr<int> (*run)(const Invocation& invocation);
};

}  // namespace ranktap::cli
