#include <fcntl.h>
#include <unistd.h>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "cli/command.h"
#include "cli/daemon.h"
#include "cli/terminal.h"
#include "core/descriptor.h"
#include "core/status.h"

namespace ranktap::cli {
namespace {

using Sink = std::function<absl::Status(const std::string&)>;

// A failure leaves no half file, and spoils none that was there. A device or a pipe cannot be
// replaced, and is written as it is.
absl::Status WriteFile(const fs::path& named,
                       const std::function<absl::Status(const Sink&)>& produce) {
  std::error_code error;
  const bool in_place = fs::exists(named, error) && !fs::is_regular_file(named, error);
  const fs::path path = in_place ? named : fs::weakly_canonical(named, error);
  const std::string draft =
      in_place ? path.string() : absl::StrCat(path.string(), ".", RandomHex(4), ".part");
  const auto failure = [&] { return SystemError(absl::StrCat("cannot write ", named.string())); };
  const Descriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
  if (!file) return failure();
  const absl::Cleanup remove_draft = [&] {
    if (!in_place) unlink(draft.c_str());
  };
  RETURN_IF_ERROR(produce([&](const std::string& piece) { return WriteAll(*file, piece, named); }));
  if (!in_place && (fsync(*file) != 0 || rename(draft.c_str(), path.c_str()) != 0))
    return failure();
  return absl::OkStatus();
}

absl::StatusOr<int> Export(const Invocation& invocation) {
  ASSIGN_OR_RETURN(const Client client, ReachCollector(invocation.settings));
  ASSIGN_OR_RETURN(const v1::Job job, client.RefreshJob(invocation.job()));
  const fs::path output = invocation.Get("output", "-");
  const std::string extension = output.extension();
  const std::string format =
      invocation.Get("format", extension.empty() ? "json" : extension.substr(1));
  const auto produce = [&](const Sink& sink) { return client.ExportJob(job.id(), format, sink); };
  RETURN_IF_ERROR(output == "-" ? produce(Print) : WriteFile(output, produce));
  return 0;
}

}  // namespace

Command ExportCommand() {
  return {"export",
          "[JOB]",
          "Write out all that is known of a job, running or ended",
          "ranktap export last --format json -o job.json",
          {{"format", "FORMAT", "json; by default the file's extension, or else json"},
           {"output", "FILE", "Write to this file instead of stdout", 'o'}},
          Export};
}

}  // namespace ranktap::cli
