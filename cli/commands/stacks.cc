#include "cli/commands/inspect.h"
#include "cli/commands/list.h"
#include "cli/report/call_tree.h"
#include "cli/terminal/terminal.h"
#include "core/os/status.h"
#include "core/wire/json.h"

namespace ranktap::cli {
namespace {

absl::StatusOr<int> Stacks(const Invocation& invocation) {
  v1::Inspection inspection;
  inspection.set_kind(v1::Inspection::STACKS);
  inspection.set_may_stop(invocation.Has("stop"));
  ASSIGN_OR_RETURN(const v1::CallTree tree, Inspect(invocation, inspection));
  RETURN_IF_ERROR(Print(invocation.Has("json") ? JsonOf(tree) + "\n" : RenderStacks(tree)));
  return 0;
}

}  // namespace

Command StacksCommand() {
  return {"stacks",
          "[JOB]",
          "Show where every thread of a running job is, merged into one tree",
          "ranktap stacks last --ranks 17",
          {kRanksOption,
           {"stop", "",
            "Stop for a moment, with ptrace, any thread that cannot be read otherwise; some of its "
            "system calls may then fail with EINTR"},
           kKeptOption,
           kTreeAsJsonOption},
          Stacks};
}

}  // namespace ranktap::cli
