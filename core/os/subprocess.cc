#include "core/os/subprocess.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/os/clock.h"
#include "core/os/descriptor.h"
#include "core/os/system.h"

namespace ranktap {

std::vector<char*> ArgvOf(const std::vector<std::string>& words) {
  std::vector<char*> argv;
  argv.reserve(words.size() + 1);
  for (const std::string& word : words) argv.push_back(const_cast<char*>(word.c_str()));
  argv.push_back(nullptr);
  return argv;
}

Descriptor Detach(int kept, const fs::path& log) {
  constexpr int kKept = 3;
  setsid();
  dup2(kept, kKept);
  if (syscall(SYS_close_range, kKept + 1, ~0U, 0) != 0) {
    for (int descriptor = kKept + 1; descriptor < 65536; ++descriptor) close(descriptor);
  }
  for (int standard = 0; standard < kKept; ++standard) {
    close(standard);
    if (standard != STDERR_FILENO || open(log.c_str(), O_WRONLY | O_CREAT | O_APPEND, 0600) < 0)
      open("/dev/null", O_RDWR);
  }
  std::error_code ignored;
  fs::current_path("/", ignored);
  return Descriptor(kKept);
}

absl::StatusOr<std::string> OutputOf(const std::vector<std::string>& command,
                                     absl::Duration timeout,
                                     const std::optional<std::vector<std::string>>& environment) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return SystemError("cannot make a pipe");
  const Descriptor output(ends[0]);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  pid_t pid = 0;
  const int error =
      posix_spawnp(&pid, command[0].c_str(), &actions, nullptr, ArgvOf(command).data(),
                   environment ? ArgvOf(*environment).data() : environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (error != 0) return absl::ErrnoToStatus(error, absl::StrCat("cannot run ", command[0]));

  std::string text;
  const absl::Time deadline = SteadyNow() + timeout;
  bool ended = false;
  for (char buffer[4096]; !ended && SteadyNow() < deadline;) {
    pollfd readable{*output, POLLIN, 0};
    if (poll(&readable, 1, 100) <= 0) continue;
    const ssize_t size = read(*output, buffer, sizeof buffer);
    ended = size <= 0;
    if (!ended) text.append(buffer, size);
  }
  if (!ended) kill(pid, SIGKILL);
  int status = 0;
  waitpid(pid, &status, 0);
  absl::StripTrailingAsciiWhitespace(&text);
  if (!ended)
    return absl::DeadlineExceededError(
        absl::StrCat(command[0], " took over ", absl::FormatDuration(timeout)));
  if (status != 0)
    return absl::UnknownError(text.empty() ? absl::StrCat(command[0], " failed") : text);
  return text;
}

}  // namespace ranktap
