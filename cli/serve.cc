#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "cli/command.h"
#include "cli/daemon.h"
#include "cli/terminal.h"
#include "core/descriptor.h"
#include "core/status.h"
#include "server/collector.h"

namespace ranktap::cli {
namespace {

constexpr char kReady[] = "ready";

absl::Status Announce(const Home& home) {
  ASSIGN_OR_RETURN(const v1::Collector card, ReadCard(home.card()));
  return Print(absl::StrCat(
      "The collector is running. Dashboard: ", LinkTo(card, isatty(STDOUT_FILENO) != 0), "\n"));
}

// Lets go of the terminal, the folder and every inherited descriptor, but for `report`, which
// becomes number 3. Whoever waits for a pipe of ours to close must not wait for the collector.
Descriptor Detach(const Home& home, int report) {
  setsid();
  dup2(report, 3);
  if (syscall(SYS_close_range, 4, ~0U, 0) != 0) {
    for (int descriptor = 4; descriptor < 65536; ++descriptor) close(descriptor);
  }
  std::error_code ignored;
  const int mode = fs::file_size(home.log(), ignored) > 1 << 20 ? O_TRUNC : 0;
  const Descriptor nothing(open("/dev/null", O_RDWR));
  const Descriptor log(open(home.log().c_str(), O_WRONLY | O_CREAT | O_APPEND | mode, 0600));
  dup2(*nothing, STDIN_FILENO);
  dup2(*nothing, STDOUT_FILENO);
  dup2(log ? *log : *nothing, STDERR_FILENO);
  fs::current_path("/", ignored);
  return Descriptor(3);
}

// The child says through a pipe that it is ready, or why not.
absl::Status ServeInBackground(const Settings& settings, const Home& home) {
  int ends[2];
  const pid_t pid = pipe(ends) == 0 ? fork() : -1;
  if (pid < 0) return SystemError("cannot start the collector");
  if (pid == 0) {
    Descriptor report = Detach(home, ends[1]);
    const absl::Status status = RunCollector(settings, [&] {
      WriteAll(*report, kReady, "").IgnoreError();
      report = Descriptor();
    });
    WriteAll(*report, status.message(), "").IgnoreError();
    std::_Exit(status.ok() ? 0 : 1);
  }
  close(ends[1]);
  std::string report;
  for (char byte = 0; read(ends[0], &byte, 1) == 1;) report += byte;
  if (report == kReady) return Announce(home);
  return absl::UnavailableError(
      report.empty() ? absl::StrCat("the collector died; see ", home.log().string()) : report);
}

absl::StatusOr<int> Serve(const Invocation& invocation) {
  const Settings& settings = invocation.settings;
  ASSIGN_OR_RETURN(const Home home, OpenHome(settings));
  RETURN_IF_ERROR(invocation.Has("foreground")
                      ? RunCollector(settings, [&] { Announce(home).IgnoreError(); })
                      : ServeInBackground(settings, home));
  return 0;
}

}  // namespace

Command ServeCommand() {
  return {"serve",
          "",
          "Start the collector; other commands do so by themselves when they need it",
          "ranktap serve --http-port 8080",
          {{"foreground", "", "Stay attached, and log to stderr"}},
          Serve};
}

}  // namespace ranktap::cli
