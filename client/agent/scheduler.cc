#include "client/agent/scheduler.h"

#include <map>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "core/config/settings.h"
#include "core/os/clock.h"
#include "core/os/subprocess.h"
#include "core/text/text.h"
#include "core/text/units.h"

namespace ranktap::agent {
namespace {

using System = BatchJob::System;
using TextPair = std::pair<absl::string_view, absl::string_view>;

std::vector<std::string> QuestionAbout(const BatchJob& job) {
  const bool is_task = !job.array_task.empty();
  switch (job.system) {
    case System::kSlurm:
      // In an array, the last task's own id is the whole array's.
      return {"squeue", "--noheader", "--format=%l %L",
              "--jobs=" + (is_task ? job.array_id + "_" + job.array_task : job.id)};
    case System::kFlux:
      return {"flux", "job", "timeleft"};
    case System::kPbs:
      return {"qstat", "-f", job.id};
    case System::kLsf:
      return {"bjobs", "-noheader", "-o", "time_left",
              is_task ? job.id + "[" + job.array_task + "]" : job.id};
    case System::kNone:
    case System::kGridEngine:
      break;
  }
  return {};
}

// [DAYS-][HOURS:]MINUTES:SECONDS. Nothing for a word such as UNLIMITED.
std::optional<absl::Duration> ClockDuration(absl::string_view text) {
  int days = 0;
  const size_t dash = text.find('-');
  if (dash != absl::string_view::npos && !absl::SimpleAtoi(text.substr(0, dash), &days))
    return std::nullopt;
  const absl::StatusOr<absl::Duration> rest = ParseDuration(text.substr(dash + 1));
  return rest.ok() ? std::optional(absl::Hours(24) * days + *rest) : std::nullopt;
}

std::optional<TimeLimit> OfSlurm(absl::string_view answer) {
  const TextPair fields = absl::StrSplit(answer, absl::ByAnyChar(" \n"));
  const auto whole = ClockDuration(fields.first);
  const auto left = ClockDuration(fields.second);
  return whole && left ? std::optional(TimeLimit{*whole, *left}) : std::nullopt;
}

// Seconds. Without a limit, it gives the largest number of 32 bits.
std::optional<TimeLimit> OfFlux(absl::string_view answer) {
  uint32_t left = 0;
  if (!absl::SimpleAtoi(answer, &left) || left == UINT32_MAX) return std::nullopt;
  return TimeLimit{{}, absl::Seconds(left)};
}

// Lines of `NAME = VALUE`. The time used is up to two minutes old, so it is the last resort.
std::optional<TimeLimit> OfPbs(absl::string_view answer, absl::Time now) {
  std::map<absl::string_view, absl::string_view> values;
  for (absl::string_view line : absl::StrSplit(answer, '\n'))
    values.insert(TextPair(absl::StrSplit(absl::StripAsciiWhitespace(line), " = ")));
  const auto whole = ClockDuration(values["Resource_List.walltime"]);
  if (!whole) return std::nullopt;
  if (int64_t left = 0; absl::SimpleAtoi(values["Walltime.Remaining"], &left))  // Torque's.
    return TimeLimit{*whole, absl::Seconds(left)};
  if (absl::Time start; absl::ParseTime("%a %b %d %H:%M:%S %Y", values["stime"],
                                        absl::LocalTimeZone(), &start, nullptr))
    return TimeLimit{*whole, start + *whole - now};
  const auto used = ClockDuration(values["resources_used.walltime"]);
  return TimeLimit{*whole, *whole - used.value_or(absl::ZeroDuration())};
}

// "HOURS:MINUTES L". Another letter marks the user's estimate, which is no limit.
std::optional<TimeLimit> OfLsf(absl::string_view answer) {
  if (!absl::ConsumeSuffix(&answer, " L")) return std::nullopt;
  const auto left = ClockDuration(absl::StrCat(answer, ":00"));
  return left ? std::optional(TimeLimit{{}, *left}) : std::nullopt;
}

}  // namespace

std::optional<TimeLimit> TimeLimit::In(System system, absl::string_view answer, absl::Time now) {
  answer = absl::StripAsciiWhitespace(answer);
  if (system == System::kSlurm) return OfSlurm(answer);
  if (system == System::kFlux) return OfFlux(answer);
  return system == System::kPbs ? OfPbs(answer, now) : OfLsf(answer);
}

v1::Scheduler SchedulerOfThisJob() {
  const BatchJob job = BatchJob::OfThisProcess();
  v1::Scheduler scheduler;
  scheduler.set_id(ValidUtf8(job.id));
  scheduler.set_array_id(ValidUtf8(job.array_id));
  scheduler.set_array_task(ValidUtf8(job.array_task));
  return scheduler;
}

v1::Scheduler AskForTimeLimit() {
  v1::Scheduler scheduler;
  const BatchJob job = BatchJob::OfThisProcess();
  const std::vector<std::string> question = QuestionAbout(job);
  if (question.empty()) return scheduler;
  const std::string answer = OutputOf(question, absl::Seconds(30)).value_or("");
  const absl::Time now = absl::Now();
  if (const std::optional<TimeLimit> limit = TimeLimit::In(job.system, answer, now)) {
    scheduler.set_time_limit_ns(absl::ToInt64Nanoseconds(limit->whole));
    *scheduler.mutable_limit_time() = ToProto(now + limit->left);
  }
  return scheduler;
}

}  // namespace ranktap::agent
