
#include <unistd.h>

#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "cli/command.h"
#include "cli/daemon.h"
#include "cli/terminal.h"
#include "core/descriptor.h"
#include "core/status.h"
#include "core/subprocess.h"
#include "server/collector.h"

namespace ranktap::cli {
namespace {

constexpr char kReady[] = "ready";

absl::Status Announce(const Home& home) {
  ASSIGN_OR_RETURN(const v1::Collector card, ReadCard(home.card()));
  return Print(absl::StrCat(
      "The collector is running. Dashboard: ", LinkTo(card, isatty(STDOUT_FILENO) != 0), "\n"));
}

// The child says through a pipe that it is ready, or why not.
absl::Status ServeInBackground(const Settings& settings, const Home& home) {
  int ends[2];
  const pid_t pid = pipe(ends) == 0 ? fork() : -1;
  if (pid < 0) return SystemError("cannot start the collector");
  if (pid == 0) {
    // A size that cannot be read is the greatest, and a rival may be making the log just now.
    if (std::error_code error; fs::file_size(home.log(), error) > 1 << 20 && !error)
      fs::remove(home.log(), error);
    Descriptor report = Detach(ends[1], home.log());
    const absl::Status status = RunCollector(settings, [&] {
      WriteAll(*report, kReady, "").IgnoreError();
      report = Descriptor();
    });
    WriteAll(*report, status.message(), "").IgnoreError();
    std::_Exit(status.ok() ? 0 : 1);
  }
  close(ends[1]);
  const std::string report = ReadAll(*Descriptor(ends[0]), "").value_or("");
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
