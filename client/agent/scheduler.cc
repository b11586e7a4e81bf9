#include "client/agent/scheduler.h"

#include <optional>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "core/config/settings.h"
#include "core/os/clock.h"
#include "core/os/subprocess.h"
#include "core/text/text.h"
#include "core/text/units.h"

namespace ranktap::agent {
namespace {

// squeue writes [DAYS-][HOURS:]MINUTES:SECONDS, or a word such as UNLIMITED.
std::optional<absl::Duration> SlurmDuration(absl::string_view text) {
  int days = 0;
  const size_t dash = text.find('-');
  if (dash != absl::string_view::npos && !absl::SimpleAtoi(text.substr(0, dash), &days))
    return std::nullopt;
  const absl::StatusOr<absl::Duration> rest = ParseDuration(text.substr(dash + 1));
  return rest.ok() ? std::optional(absl::Hours(24) * days + *rest) : std::nullopt;
}

}  // namespace

v1::Scheduler SchedulerOfThisJob() {
  v1::Scheduler scheduler;
  scheduler.set_id(ValidUtf8(BatchJobId()));
  scheduler.set_array_id(ValidUtf8(Variable("SLURM_ARRAY_JOB_ID")));
  scheduler.set_array_task(ValidUtf8(Variable("SLURM_ARRAY_TASK_ID")));
  return scheduler;
}

v1::Scheduler AskForTimeLimit() {
  v1::Scheduler scheduler;
  // In an array, the last task's own id is the whole array's.
  const std::string task = Variable("SLURM_ARRAY_TASK_ID");
  const std::string id =
      task.empty() ? Variable("SLURM_JOB_ID") : Variable("SLURM_ARRAY_JOB_ID") + "_" + task;
  if (id.empty()) return scheduler;
  const std::string answer =
      OutputOf({"squeue", "--noheader", "--jobs=" + id, "--format=%l %L"}, absl::Seconds(30))
          .value_or("");
  const std::pair<absl::string_view, absl::string_view> fields =
      absl::StrSplit(answer, absl::ByAnyChar(" \n"));
  const auto limit = SlurmDuration(fields.first);
  const auto left = SlurmDuration(fields.second);
  if (limit && left) {
    scheduler.set_time_limit_ns(absl::ToInt64Nanoseconds(*limit));
    *scheduler.mutable_limit_time() = ToProto(absl::Now() + *left);
  }
  return scheduler;
}

}  // namespace ranktap::agent
