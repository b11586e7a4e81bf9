#include "cli/report/words.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/os/clock.h"
#include "core/text/text.h"
#include "core/wire/observed.h"

namespace ranktap::cli {

std::string StateOf(const v1::Job& job) {
  if (!job.damage().empty()) return "damaged";
  if (job.is_suspended()) return "suspended";
  return absl::AsciiStrToLower(v1::Job::State_Name(job.state()));
}

std::string MpiShareOf(const Figures& vitals, bool is_estimate) {
  if (!KnowsMpiTime(vitals)) return "?";
  return (is_estimate ? "~" : "") + FormatShare(vitals[kMpiTime], vitals[kTime]);
}

std::string LocalTime(const google::protobuf::Timestamp& time) {
  return absl::FormatTime("%Y-%m-%d %H:%M:%S", FromProto(time), absl::LocalTimeZone());
}

std::string ProgressOf(const v1::Job& job) {
  const v1::Progress& progress = job.progress();
  std::string text = FormatNumber(progress.done());
  if (progress.total() > 0)
    text = absl::StrCat(FormatShare(progress.done(), progress.total()), " (", text, " of ",
                        FormatNumber(progress.total()), ")");
  if (progress.per_second() > 0)
    absl::StrAppend(&text, " at ", FormatNumber(progress.per_second()), " a second");
  if (progress.remaining_ns() == 0 || job.state() != v1::Job::RUNNING) return text;
  const absl::Time end = FromProto(job.update_time()) + absl::Nanoseconds(progress.remaining_ns());
  return absl::StrCat(text, "; ", FormatTime(progress.remaining_ns()), " left, until ",
                      LocalTime(ToProto(end)));
}

std::string Headline(const v1::Job& job) {
  if (!job.damage().empty()) return absl::StrCat(job.name(), " (", job.id(), "): ", StateOf(job));
  const auto status = job.labels().find(kExitStatusLabel);
  const bool is_whole = ReportedRanks(job) == job.ranks();
  return absl::StrCat(
      job.name(), " (", job.id(), "): ", StateOf(job),
      status == job.labels().end() ? ""
                                   : ", but its command exited with " + Printable(status->second),
      ", ", FormatTime(job.duration_ns()), ", ",
      is_whole ? "" : absl::StrCat("only ", FormatCount(ReportedRanks(job)), " of "),
      Plural(job.ranks(), "rank"),
      IsOnlyObserved(job) ? " observed"
      : is_whole          ? ""
                          : " measured",
      " on ", Plural(job.nodes(), "node"),
      job.observed_ranks() > 0 && job.measured_ranks() > 0
          ? absl::StrCat(" (", FormatCount(job.observed_ranks()), " only observed)")
          : "");
}

}  // namespace ranktap::cli
