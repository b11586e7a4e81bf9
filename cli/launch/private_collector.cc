#include "cli/launch/private_collector.h"

#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdlib>

#include "cli/launch/environment.h"
#include "core/os/subprocess.h"
#include "core/os/variables.h"
#include "server/daemon/in_memory_collector.h"

namespace ranktap::cli {
namespace {

constexpr char kReady[] = "ready";

// It outlasts the signals that end a batch job, to pass on that end.
[[noreturn]] void ServePrivately(const Home& home, const fs::path& connection_file,
                                 int inherited_line) {
  const Descriptor line = Detach(inherited_line, "/dev/null");
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, nullptr);
  const absl::Status status = StartPrivateCollector(home, connection_file);
  WriteAll(*line, status.ok() ? kReady : status.message(), "").IgnoreError();
  shutdown(*line, SHUT_WR);
  if (status.ok()) ReadAll(*line, "").IgnoreError();
  unlink(connection_file.c_str());
  std::_Exit(0);
}

}  // namespace

absl::StatusOr<PrivateCollector> PrivateCollector::Start(const Home& home,
                                                         const std::string& run_id) {
  const fs::path connection_file = home.private_connection_files() / (run_id + ".json");
  int ends[2];
  const pid_t pid = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ? fork() : -1;
  if (pid < 0) return SystemError("cannot start a collector");
  if (pid == 0) {
    setenv(kRunIdVariable, run_id.c_str(), 1);
    ServePrivately(home, connection_file, ends[1]);
  }
  close(ends[1]);
  PrivateCollector private_collector(connection_file, pid, Descriptor(ends[0]));
  const std::string report = ReadAll(ends[0], "").value_or("");
  if (report == kReady) return private_collector;
  return absl::UnavailableError(report.empty() ? "its collector died, or took too long to start"
                                               : report);
}

// All that it has acknowledged is safe elsewhere already.
PrivateCollector::~PrivateCollector() {
  if (!line_) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
  unlink(connection_file_.c_str());
}

}  // namespace ranktap::cli
