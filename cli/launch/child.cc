#include "cli/launch/child.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "cli/terminal/terminal.h"
#include "core/os/subprocess.h"
#include "core/os/system.h"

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

sigset_t HandledSignals() {
  return SetOf(
      {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU, SIGURG});
}

pid_t StartChild(const Launch& launch) {
  const sigset_t handled = HandledSignals();
  sigset_t inherited_mask;
  sigprocmask(SIG_BLOCK, &handled, &inherited_mask);
  const auto inherited_on_child = std::signal(SIGCHLD, SIG_DFL);  // If ignored, we could not wait.
  const pid_t child = fork();
  if (child <= 0) {
    std::signal(SIGCHLD, inherited_on_child);
    sigprocmask(SIG_SETMASK, &inherited_mask, nullptr);
    Become(launch);
  }
  // A closed or full stderr must not change the exit status.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  return child;
}

int AwaitChild(pid_t child, const std::function<bool(const siginfo_t&)>& is_ours_alone) {
  const sigset_t handled = HandledSignals();
  const timespec at_once{};
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t info{};
    const int signal = sigwaitinfo(&handled, &info);
    if (signal < 0 || signal == SIGCHLD) continue;
    if (is_ours_alone(info)) {
      if (info.si_pid != child) kill(child, signal);
    } else {
      // `timeout` signals us and then our group. A second signal makes mpirun drastic.
      const sigset_t same = SetOf({signal});
      sigtimedwait(&same, nullptr, &at_once);
    }
  }
  while (sigtimedwait(&handled, nullptr, &at_once) > 0) continue;
  return status;
}

int ShellStatus(int status) {
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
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
  std::_Exit(ShellStatus(status));
}

}  // namespace ranktap::cli
