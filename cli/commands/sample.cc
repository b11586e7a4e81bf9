#include "absl/strings/str_cat.h"
#include "cli/commands/inspect.h"
#include "cli/commands/list.h"
#include "cli/report/call_tree.h"
#include "cli/terminal/terminal.h"
#include "core/os/status.h"
#include "core/text/units.h"
#include "core/wire/json.h"

namespace ranktap::cli {
namespace {

absl::StatusOr<int> Sample(const Invocation& invocation) {
  const absl::StatusOr<absl::Duration> duration = ParseDuration(invocation.Get("for", "10s"));
  if (!duration.ok())
    return absl::InvalidArgumentError(absl::StrCat("--for: ", duration.status().message()));
  if (*duration < absl::Milliseconds(100) || *duration > absl::Hours(1))
    return absl::InvalidArgumentError(
        "--for: give from 100ms to 1h; `ranktap run --sample` samples a whole run");
  v1::Inspection inspection;
  inspection.set_kind(v1::Inspection::SAMPLE);
  inspection.set_duration_ns(absl::ToInt64Nanoseconds(*duration));
  ASSIGN_OR_RETURN(const v1::CallTree tree, Inspect(invocation, inspection));

  const bool all = invocation.Has("all");
  const std::string calls = RenderCalls(tree, all ? 0 : 0.01);
  RETURN_IF_ERROR(Print(invocation.Has("json") ? JsonOf(tree) + "\n"
                                               : RenderHottest(tree, all ? SIZE_MAX : 15) +
                                                     (calls.empty() ? "" : "\n") + calls));
  return 0;
}

}  // namespace

Command SampleCommand() {
  return {"sample",
          "[JOB]",
          "Find the functions in which a running job spends its CPU time",
          "ranktap sample last --for 30s --ranks 0,17",
          {{"for", "TIME", "For how long; by default 10s"},
           kRanksOption,
           {"all", "", "Show every function and call, and not only the greatest"},
           kKeptOption,
           kTreeAsJsonOption},
          Sample};
}

}  // namespace ranktap::cli
