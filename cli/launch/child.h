// Running the user's command as if ranktap were not between it and its caller.

#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace ranktap::cli {

struct Launch {
  std::vector<std::string> command;
  std::map<std::string, std::string> variables;  // Set on top of our own.
};

// Replaces this process with the command.
[[noreturn]] void Become(const Launch& launch);

// Runs the command as a child, passing signals on to it. The process must have no other thread
// until `on_start`.
// Returns its status, as from wait().
int RunToEnd(const Launch& launch, const std::function<void(pid_t child)>& on_start);

// Ends this process as the child ended.
[[noreturn]] void ExitAs(int status);

}  // namespace ranktap::cli
