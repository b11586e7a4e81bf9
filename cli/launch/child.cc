#include "cli/launch/child.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "cli/terminal.h"
#include "core/subprocess.h"
#include "core/system.h"

namespace ranktap::cli {
namespace {

sigset_t SetOf(std::initializer_list<int> signals) {
  sigset_t set;
  sigemptyset(&set);
  for (int signal : signals) sigaddset(&set, signal);
  return set;
}

}  // namespace

void Become(const Launch& launch) {
  for (const auto& [name, value] : launch.variables) setenv(name.c_str(), value.c_str(), 1);
  execvp(launch.command[0].c_str(), ArgvOf(launch.command).data());
  const int status = errno == ENOENT ? 127 : 126;
  Say(SystemError(absl::StrCat("cannot run ", launch.command[0])).message());
  std::_Exit(status);
}

int RunToEnd(const Launch& launch, const std::function<void(pid_t)>& on_start) {
  const sigset_t handled = SetOf(
      {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU, SIGURG});
  sigset_t inherited_mask;
  sigprocmask(SIG_BLOCK, &handled, &inherited_mask);
  const auto inherited_on_child = std::signal(SIGCHLD, SIG_DFL);  // If ignored, we could not wait.
  const pid_t child = fork();
  if (child <= 0) {  // If we cannot have a child, the job still runs.
    std::signal(SIGCHLD, inherited_on_child);
    sigprocmask(SIG_SETMASK, &inherited_mask, nullptr);
    Become(launch);
  }

  // A closed or full stderr must not change the exit status.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  on_start(child);
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t info{};
    const int signal = sigwaitinfo(&handled, &info);
    if (signal < 0 || signal == SIGCHLD) continue;

    // A terminal's keys reach the whole process group, and a second Ctrl-C makes mpirun drastic.
    const bool from_keyboard = info.si_code == SI_KERNEL && (signal == SIGINT || signal == SIGQUIT);
    if (!from_keyboard && info.si_pid != child) kill(child, signal);
  }
  return status;
}

void ExitAs(int status) {
  if (WIFSIGNALED(status)) {
    const int signal = WTERMSIG(status);
    const sigset_t set = SetOf({signal});
    prctl(PR_SET_DUMPABLE, 0);  // Our core would overwrite the child's.
    std::signal(signal, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &set, nullptr);
    raise(signal);
  }
  std::_Exit(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
}

}  // namespace ranktap::cli
