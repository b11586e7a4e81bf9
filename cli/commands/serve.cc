
#include <unistd.h>

#include <cstdlib>
#include <map>

#include "absl/functional/function_ref.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "cli/commands/list.h"
#include "cli/rpc/daemon.h"
#include "cli/terminal/terminal.h"
#include "core/os/descriptor.h"
#include "core/os/status.h"
#include "core/os/subprocess.h"
#include "server/daemon/collector.h"

namespace ranktap::cli {
namespace {

constexpr char kReady[] = "ready";

absl::Status Announce(const Home& home) {
  ASSIGN_OR_RETURN(const v1::Collector connection, ReadConnectionFile(home.connection_file()));
  return Print(absl::StrCat("The collector is running. Dashboard: ",
                            LinkTo(connection, isatty(STDOUT_FILENO) != 0), "\n"));
}

// A command may start the next collector, which must neither remove jobs by the default limit nor
// open another store. So a home remembers those two settings, as lines such as "keep=5GB".
using Remembered = std::map<std::string, std::string>;

// A line that is not understood is refused, since the default in its place may remove jobs.
absl::StatusOr<Remembered> ReadRemembered(const Home& home) {
  Remembered texts = {{"keep", ""}, {"store", ""}};
  const absl::StatusOr<std::string> file = ReadFile(home.remembered());
  if (absl::IsNotFound(file.status())) return texts;
  RETURN_IF_ERROR(file.status());
  int number = 0;
  for (absl::string_view line : absl::StrSplit(absl::StripPrefix(*file, kByteOrderMark), '\n')) {
    ++number;
    line = absl::StripAsciiWhitespace(line);
    if (line.empty() || line.front() == '#') continue;
    const std::pair<absl::string_view, absl::string_view> parts =
        absl::StrSplit(line, absl::MaxSplits('=', 1));
    const auto text = texts.find(absl::AsciiStrToLower(absl::StripAsciiWhitespace(parts.first)));
    if (text == texts.end())
      return absl::InvalidArgumentError(absl::StrCat(home.remembered().string(), ": line ", number,
                                                     " must begin with keep= or store="));
    text->second = std::string(absl::StripAsciiWhitespace(parts.second));
  }
  return texts;
}

// Fills in the remembered settings that are not given, and returns the lines that hold now.
absl::StatusOr<std::string> Recall(const Home& home, const Invocation& invocation,
                                   Settings& settings) {
  ASSIGN_OR_RETURN(Remembered texts, ReadRemembered(home));
  std::string lines;
  for (const Setting& setting : AllSettings()) {
    if (!texts.contains(setting.name)) continue;
    std::string& text = texts[setting.name];
    if (const auto flag = invocation.variables.find(setting.Variable());
        flag != invocation.variables.end()) {
      text = flag->second;
    } else if (const std::string set = Variable(setting.Variable().c_str()); !set.empty()) {
      text = set;
    }
    if (const absl::Status status = setting.parse(text, settings); !status.ok())
      return absl::InvalidArgumentError(
          absl::StrCat(home.remembered().string(), ": ", setting.name, ": ", status.message()));
    if (!text.empty()) absl::StrAppend(&lines, setting.name, "=", text, "\n");
  }
  return lines;
}

absl::Status Remember(const Home& home, const std::string& lines) {
  if (ReadFile(home.remembered()).value_or("") == lines) return absl::OkStatus();
  return ReplaceFile(home.remembered(), lines);
}

// The child says through a pipe that it is ready, or why not.
absl::Status ServeInBackground(absl::FunctionRef<absl::Status(const std::function<void()>&)> serve,
                               const Home& home) {
  int ends[2];
  const pid_t pid = pipe(ends) == 0 ? fork() : -1;
  if (pid < 0) return SystemError("cannot start the collector");
  if (pid == 0) {
    // A size that cannot be read is the greatest, and a rival may be making the log just now.
    if (std::error_code error; fs::file_size(home.log(), error) > 1 << 20 && !error)
      fs::remove(home.log(), error);
    Descriptor report = Detach(ends[1], home.log());
    const absl::Status status = serve([&] {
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
      report.empty()
          ? absl::StrCat("the collector died, or took too long to start; see ", home.log().string())
          : report);
}

absl::StatusOr<int> Serve(const Invocation& invocation) {
  Settings settings = invocation.settings;
  ASSIGN_OR_RETURN(const Home home, OpenHome(settings));
  ASSIGN_OR_RETURN(const std::string remembered, Recall(home, invocation, settings));
  const auto serve = [&](const std::function<void()>& on_ready) {
    return RunCollector(settings, [&] {
      if (const absl::Status status = Remember(home, remembered); !status.ok())
        Say(status.message());
      on_ready();
    });
  };
  RETURN_IF_ERROR(invocation.Has("foreground") ? serve([&] { Announce(home).IgnoreError(); })
                                               : ServeInBackground(serve, home));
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
