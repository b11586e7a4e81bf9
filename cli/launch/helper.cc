#include "cli/launch/helper.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <cerrno>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "cli/launch/child.h"
#include "cli/launch/closing.h"
#include "cli/launch/finding_watcher.h"
#include "cli/launch/rank_scout.h"
#include "cli/terminal/terminal.h"
#include "core/model/job_end.h"
#include "core/os/clock.h"
#include "core/os/watchdog.h"

namespace ranktap::cli {

struct Helper::Message {
  enum class Kind : uint8_t {
    kSignal,     // From run: it got the signal `value` from `sender`.
    kExit,       // From run: the command has ended with the status `value`.
    kAnswer,     // To kSignal: `value` says whether it went to the whole group.
    kStallKill,  // From the helper, before it ends the command.
  };

  void SendTo(int line) const { send(line, this, sizeof *this, MSG_NOSIGNAL | MSG_DONTWAIT); }

  Kind kind{};
  int value = 0;
  pid_t sender = 0;
  int question = 0;  // Pairs an answer with its signal.
};

namespace {

constexpr absl::Duration kAnswerWithin = absl::Seconds(1);

// `pkill ranktap` or `pkill -f mpirun` would otherwise look like a signal to the group.
void TakeAnotherName() {
  constexpr char kName[] = "run-helper";
  const size_t size = ReadFile("/proc/self/cmdline").value_or("").size();
  prctl(PR_SET_NAME, kName);
  std::memset(program_invocation_name, 0, size);
  std::memcpy(program_invocation_name, kName, size < sizeof kName ? 0 : sizeof kName);
}

// `timeout` signals the group a moment after it has signalled run.
bool ReachedUsToo(int signal, pid_t sender) {
  sigset_t wanted;
  sigemptyset(&wanted);
  sigaddset(&wanted, signal);
  const timespec moment = absl::ToTimespec(absl::Milliseconds(100));
  siginfo_t info{};
  return sigtimedwait(&wanted, &info, &moment) == signal && info.si_pid == sender;
}

// Keeps in `noted` the signal to blame if the job ends. A recent one that asks the job to end
// stays; any other is replaced.
void Note(int signal, SentSignal& noted) {
  // As under nohup. The command has inherited that.
  if (struct sigaction action{};
      sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN)
    return;
  const bool is_recent = absl::Now() - noted.time < absl::Seconds(kSignalExplainsSeconds);
  if (!AsksToEnd(noted.number) || !is_recent) noted = {signal, absl::Now()};
}

void RecordSignalAndSaveTotals(const SentSignal& signal, const Run& run) {
  const Watchdog watchdog(absl::Seconds(30));
  const absl::StatusOr<v1::Collector> connection = ReadConnectionFile(run.connection_file);
  absl::StatusOr<Client> client =
      connection.ok() ? Client::Connect(*connection, kAnswerWithin / 2) : connection.status();
  if (!client.ok()) return;
  client->set_timeout(kAnswerWithin);
  WarnRunningJobs(run, *client, [&](v1::Job& job) { signal.AddTo(job); }).IgnoreError();
}

}  // namespace

Helper::Helper(const Run& run, const Settings& settings, pid_t command) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0) {
    line_ = Descriptor(ends[0]);
    const Descriptor theirs(ends[1]);
    if ((pid_ = fork()) == 0) {
      line_ = Descriptor();
      Serve(*theirs, run, settings, command);
    }
  }
  if (pid_ < 0)
    Say(SystemError("there will be no findings, --kill-on-stall or summary: cannot fork")
            .message());
}

void Helper::Serve(int line, const Run& run, const Settings& settings, pid_t command) {
  TakeAnotherName();
  FindingWatcher& watcher = FindingWatcher::Start(
      run, settings, command, [line] { Message{Message::Kind::kStallKill}.SendTo(line); });
  RankScout& scout = RankScout::Start(run, settings, command);
  Exit exit;
  Message message;
  while (true) {
    if (recv(line, &message, sizeof message, 0) != sizeof message) std::_Exit(0);  // run is gone.
    if (message.kind == Message::Kind::kExit) break;
    // A command that has left the group, as `timeout` and shells with job control do, missed it.
    const bool has_it =
        ReachedUsToo(message.value, message.sender) && getpgid(command) == getpgrp();
    if (message.sender != command) Note(message.value, exit.signal);
    const bool may_end_it = AsksToEnd(message.value) && AsksToEnd(exit.signal.number);
    // Run passes the signal on once it has the answer, so then the totals are saved first.
    if (may_end_it && !has_it) RecordSignalAndSaveTotals(exit.signal, run);
    Message{Message::Kind::kAnswer, has_it ? 1 : 0, 0, message.question}.SendTo(line);
    if (may_end_it && has_it) RecordSignalAndSaveTotals(exit.signal, run);
  }
  exit.time = absl::Now();
  exit.was_observed = scout.Stop();
  // The command may have died of a signal to the group before run could ask about it.
  sigset_t handled = HandledSignals();
  sigdelset(&handled, SIGCHLD);
  const timespec at_once{};
  for (siginfo_t info{}; sigtimedwait(&handled, &info, &at_once) > 0;) {
    if (info.si_pid != command) Note(info.si_signo, exit.signal);
  }
  exit.status = watcher.Stop() ? kStallKillStatus : ShellStatus(message.value);
  CloseRun(run, exit, watcher.notifier());
  std::_Exit(0);
}

std::optional<Helper::Message> Helper::Receive(absl::Time deadline) {
  pollfd readable{*line_, POLLIN, 0};
  const timespec timeout = absl::ToTimespec(std::max(deadline - SteadyNow(), absl::ZeroDuration()));
  Message message;
  if (pid_ < 0 || ppoll(&readable, 1, &timeout, nullptr) <= 0) return std::nullopt;
  const ssize_t size = recv(*line_, &message, sizeof message, MSG_DONTWAIT);
  // That only says that the helper died with a message unread. What it had sent is still there.
  if (size < 0 && errno == ECONNRESET) return Receive(deadline);
  if (size != sizeof message) return std::nullopt;
  is_stall_kill_ |= message.kind == Message::Kind::kStallKill;
  return message;
}

bool Helper::CommandMissed(const siginfo_t& signal) {
  Message{Message::Kind::kSignal, signal.si_signo, signal.si_pid, ++questions_}.SendTo(*line_);
  const absl::Time deadline = SteadyNow() + kAnswerWithin;
  while (const std::optional<Message> answer = Receive(deadline)) {
    if (answer->question == questions_) return answer->value == 0;
  }
  // Without the helper, only a terminal's keys are known to reach the whole group.
  return signal.si_code != SI_KERNEL || (signal.si_signo != SIGINT && signal.si_signo != SIGQUIT);
}

int Helper::Finish(int status) {
  Message{Message::Kind::kExit, status}.SendTo(*line_);
  const sigset_t handled = HandledSignals();
  absl::Time deadline = absl::InfiniteFuture();
  int helpers_status = 0;
  while (pid_ > 0 && waitpid(pid_, &helpers_status, WNOHANG) == 0) {
    if (SteadyNow() > deadline) {
      kill(pid_, kGiveUpSignal);
      helpers_status = kGiveUpSignal;
      break;
    }
    kill(pid_, SIGCONT);  // Stopped, it would keep us for ever.
    const timespec timeout = absl::ToTimespec(absl::Milliseconds(100));
    if (AsksToEnd(sigtimedwait(&handled, nullptr, &timeout)))
      deadline = std::min(deadline, SteadyNow() + absl::Seconds(5));
  }
  if (helpers_status != 0)
    Say("no summary, since ranktap's helper process died or took too long; try `ranktap report` "
        "later");
  while (Receive(absl::InfinitePast())) continue;
  return is_stall_kill_ ? W_EXITCODE(kStallKillStatus, 0) : status;
}

}  // namespace ranktap::cli
