#include "cli/launch/finding_notifier.h"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "cli/launch/child.h"
#include "cli/terminal/terminal.h"
#include "core/os/clock.h"
#include "core/os/subprocess.h"
#include "core/wire/finding.h"
#include "server/export/records.h"

namespace ranktap::cli {

void FindingNotifier::Announce(const v1::Job& job, const v1::Finding& finding) {
  const absl::MutexLock lock(&mutex_);
  Reap();
  if (is_finished_ || !announced_.emplace(job.id(), finding.id()).second) return;
  if (!quiet_ || IsHang(finding.kind()))
    Say(absl::StrCat(KindOf(finding), finding.end_ns() == 0 ? "" : ", now over", ": ",
                     finding.text()));
  if (command_.empty()) return;
  exporting::Record record = exporting::FindingRecord(finding);
  record["job"] = exporting::JobRecord(job);
  Start(record.dump() + "\n");
}

// Its stdout is our stderr, since ours is the job's. It has a group of its own, so that a key which
// ends the job does not end the message about that.
void FindingNotifier::Start(const std::string& input) {
  const Descriptor file(memfd_create("finding", MFD_CLOEXEC));
  if (!WriteAll(*file, input, "").ok() || lseek(*file, 0, SEEK_SET) != 0)
    return Say("--on-finding: cannot pass on the finding");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, *file, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigaddset(&signals, SIGPIPE);
  sigaddset(&signals, SIGXFSZ);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);
  const std::vector<std::string> words = {"sh", "-c", command_};
  pid_t pid = 0;
  errno = posix_spawn(&pid, "/bin/sh", &actions, &attributes, ArgvOf(words).data(), environ);
  errno == 0 ? running_.push_back(pid)
             : Say(SystemError("--on-finding: cannot start /bin/sh").message());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
}

void FindingNotifier::Reap() {
  std::erase_if(running_, [](pid_t pid) {
    int status = 0;
    if (waitpid(pid, &status, WNOHANG) == 0) return false;
    if (status != 0)
      Say(absl::StrCat("--on-finding: the command failed with status ", ShellStatus(status)));
    return true;
  });
}

void FindingNotifier::Finish() {
  const absl::MutexLock lock(&mutex_);
  is_finished_ = true;
  const absl::Time deadline = SteadyNow() + absl::Seconds(30);
  for (Reap(); !running_.empty() && SteadyNow() < deadline; Reap())
    absl::SleepFor(absl::Milliseconds(10));
  if (!running_.empty()) Say("--on-finding: the command has not ended in 30 s, and is killed");
  for (pid_t pid : running_) kill(-pid, SIGKILL);
}

}  // namespace ranktap::cli
