#include "absl/strings/str_cat.h"
#include "cli/commands/list.h"
#include "cli/rpc/daemon.h"
#include "cli/terminal/terminal.h"
#include "core/os/status.h"

namespace ranktap::cli {
namespace {

absl::StatusOr<int> Move(const Invocation& invocation) {
  std::error_code error;
  const fs::path named = invocation.operands[1];
  ASSIGN_OR_RETURN(
      const v1::Collector connection,
      ReadConnectionFile(fs::is_directory(named, error) ? Home{named}.connection_file() : named));
  // A job is not sent where nobody would take it.
  ASSIGN_OR_RETURN(const Client target, Client::Connect(connection, absl::Seconds(5)));
  RETURN_IF_ERROR(target.GetCollector().status());
  ASSIGN_OR_RETURN(const Client source, ReachCollector(invocation.settings));
  if (source.connection().token() == connection.token())
    return absl::InvalidArgumentError(
        absl::StrCat(named.string(), " names the collector that has the job now"));
  ASSIGN_OR_RETURN(const v1::Job job, source.MoveJob(invocation.operands[0], connection));
  RETURN_IF_ERROR(Print(Wrap("", absl::StrCat("Job ", job.id(), " now reports to the collector on ",
                                              connection.host(), "."))));
  return 0;
}

}  // namespace

Command MoveCommand() {
  return {"move",
          "JOB COLLECTOR",
          "Send a running job to the collector whose collector.json is named",
          "ranktap move last /project/ranktap/collector.json",
          {},
          Move};
}

}  // namespace ranktap::cli
