#include "cli/report/words.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/os/clock.h"
#include "core/text/text.h"

namespace ranktap::cli {

std::string StateOf(const v1::Job& job) {
  if (!job.damage().empty()) return "damaged";
  if (job.is_suspended()) return "suspended";
  return absl::AsciiStrToLower(v1::Job::State_Name(job.state()));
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
  const bool is_whole = job.measured_ranks() == job.ranks();
  return absl::StrCat(
      job.name(), " (", job.id(), "): ", StateOf(job),
      status == job.labels().end() ? ""
                                   : ", but its command exited with " + Printable(status->second),
      ", ", FormatTime(job.duration_ns()), ", ",
      is_whole ? "" : absl::StrCat("only ", FormatCount(job.measured_ranks()), " of "),
      Plural(job.ranks(), "rank"), is_whole ? "" : " measured", " on ",
      Plural(job.nodes(), "node"));
}

}  // namespace ranktap::cli
