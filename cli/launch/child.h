// Runs the user's command as if ranktap were not between it and its caller: signals are passed on
// to the command, and its exit status is passed back. `ranktap run` starts its command with this.

#pragma once

#include <sys/types.h>

#include <csignal>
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

// The signals that we pass on, and SIGCHLD.
sigset_t HandledSignals();

// Starts the command as a child, and blocks the handled signals here. The process must have no
// other thread. If it can have no child, it becomes the command.
pid_t StartChild(const Launch& launch);

// Returns the child's status, as from wait(). Until then it passes on each signal of which
// `is_ours_alone` says that the child has not had it too. Signals that came before the end are
// spent.
int AwaitChild(pid_t child, const std::function<bool(const siginfo_t&)>& is_ours_alone);

// As a shell gives it.
int ShellStatus(int status);

// Ends this process as the child ended.
[[noreturn]] void ExitAs(int status);

}  // namespace ranktap::cli
