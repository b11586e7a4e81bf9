#include <cmath>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "cli/commands/list.h"
#include "cli/flags/options.h"
#include "cli/report/comparison.h"
#include "cli/report/words.h"
#include "cli/rpc/archives.h"
#include "cli/terminal/terminal.h"
#include "core/os/status.h"
#include "core/text/units.h"
#include "core/wire/json.h"

namespace ranktap::cli {
namespace {

struct Operand {
  std::string job;
  std::optional<v1::TimeRange> range;
};

// "JOB", or "JOB@2h..3h" with either end left out. A job's name may have an @ too.
absl::StatusOr<Operand> ParseOperand(const std::string& text) {
  const size_t at = text.rfind('@');
  const size_t dots = at == std::string::npos ? at : text.find("..", at);
  if (dots == std::string::npos || IsArchive(text)) return Operand{text};
  int64_t ends[2] = {};
  for (int i = 0;
       const std::string& part : {text.substr(at + 1, dots - at - 1), text.substr(dots + 2)}) {
    const absl::StatusOr<absl::Duration> time =
        ParseDuration(absl::StripAsciiWhitespace(part).empty() ? "0" : part);
    if (!time.ok())
      return absl::InvalidArgumentError(absl::StrCat(text, ": ", time.status().message()));
    ends[i++] = absl::ToInt64Nanoseconds(*time);
  }
  v1::TimeRange range;
  range.set_begin_ns(ends[0]);
  range.set_end_ns(ends[1]);
  return Operand{at == 0 ? "last" : text.substr(0, at), range};
}

absl::StatusOr<double> ParsePercent(const std::string& text) {
  double percent = 0;
  const std::string number = absl::StrReplaceAll(text, {{",", "."}});
  if (absl::SimpleAtod(absl::StripSuffix(absl::StripAsciiWhitespace(number), "%"), &percent) &&
      percent >= 0 && std::isfinite(percent))
    return percent / 100;
  return absl::InvalidArgumentError(
      absl::StrCat("--fail-over: \"", text, "\" is not a percentage; try 5%"));
}

// A run that was cut short would pass for a fast one.
absl::StatusOr<int> Gate(const v1::Comparison& comparison, bool is_whole, double allowed) {
  for (const v1::Job* job : {&comparison.a().job(), &comparison.b().job()}) {
    if (is_whole && job->state() != v1::Job::FINISHED)
      return absl::FailedPreconditionError(
          absl::StrCat("--fail-over: job ", job->id(), " is ", StateOf(*job),
                       "; compare finished runs, or stretches such as JOB@1m..2m"));
    if (is_whole && job->labels().contains(kExitStatusLabel))
      return absl::FailedPreconditionError(
          absl::StrCat("--fail-over: the command of job ", job->id(), " failed"));
  }
  if (comparison.speed_up() == 0)
    return absl::FailedPreconditionError("--fail-over: the two have no step in common to be timed");
  const double slower = 1 / comparison.speed_up() - 1;
  if (slower <= allowed) return 0;
  Say(absl::StrCat("B is ", FormatNumber(100 * slower), "% slower than A, which is over ",
                   FormatNumber(100 * allowed), "%"));
  return 1;
}

absl::StatusOr<int> CompareOrFail(const Invocation& invocation) {
  ASSIGN_OR_RETURN(const size_t top, TopAsked(invocation));
  ASSIGN_OR_RETURN(const double allowed, ParsePercent(invocation.Get("fail-over", "0")));
  ASSIGN_OR_RETURN(const Operand a, ParseOperand(invocation.operands[0]));
  ASSIGN_OR_RETURN(const Operand b, ParseOperand(invocation.operands[1]));
  std::vector<v1::Job> jobs;
  ASSIGN_OR_RETURN(const Client client, ReachJobs(invocation.settings, {a.job, b.job}, jobs));
  v1::CompareJobsRequest request;
  request.set_a(jobs[0].id());
  request.set_b(jobs[1].id());
  if (a.range) *request.mutable_a_range() = *a.range;
  if (b.range) *request.mutable_b_range() = *b.range;
  const absl::StatusOr<v1::Comparison> comparison = client.CompareJobs(request);
  if (!comparison.ok())
    return absl::Status(
        comparison.status().code(),
        absl::StrReplaceAll(comparison.status().message(), {{"a_range", invocation.operands[0]},
                                                            {"b_range", invocation.operands[1]}}));
  RETURN_IF_ERROR(Print(invocation.Has("json") ? JsonOf(*comparison) + "\n"
                                               : RenderComparison(*comparison, top)));
  return invocation.Has("fail-over") ? Gate(*comparison, !a.range && !b.range, allowed) : 0;
}

// As with diff, 1 is kept for the answer.
absl::StatusOr<int> Compare(const Invocation& invocation) {
  const absl::StatusOr<int> status = CompareOrFail(invocation);
  if (!status.ok()) Say(status.status().message());
  return status.value_or(2);
}

}  // namespace

Command CompareCommand() {
  return {"compare",
          "JOB JOB",
          "Show what changed from one run to another, or between stretches such as JOB@2h..3h",
          "ranktap compare before.ranktap last --fail-over 5%",
          {{"fail-over", "PERCENT",
            "Exit with 1 if the second is slower by more than this; an error exits with 2"},
           kTopOption,
           {"json", "", "Print the API's Comparison as JSON"}},
          Compare};
}

}  // namespace ranktap::cli
