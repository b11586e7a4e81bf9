#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "cli/commands/list.h"
#include "cli/rpc/archives.h"
#include "cli/terminal/terminal.h"
#include "core/os/status.h"
#include "server/export/records.h"

namespace ranktap::cli {
namespace {

absl::StatusOr<int> Label(const Invocation& invocation) {
  v1::LabelJobRequest request;
  request.set_job(ValidUtf8(invocation.job()));
  for (absl::string_view word : std::span(invocation.operands).subspan(1)) {
    const size_t equals = word.find('=');
    if (equals == std::string::npos)
      return absl::InvalidArgumentError(
          absl::StrCat("\"", word, "\" is not KEY=VALUE, or KEY= to remove a label"));
    (*request.mutable_labels())[ValidUtf8(absl::StripAsciiWhitespace(word.substr(0, equals)))] =
        ValidUtf8(absl::StripAsciiWhitespace(word.substr(equals + 1)));
  }
  ASSIGN_OR_RETURN(const Client client, ReachHomeCollector(invocation.settings));
  ASSIGN_OR_RETURN(const v1::Job job, client.LabelJob(request));
  const std::map<std::string, std::string> labels(job.labels().begin(), job.labels().end());
  std::string text;
  for (const auto& [key, value] : labels)
    absl::StrAppend(&text, Printable(key), "=", Printable(value), "\n");
  RETURN_IF_ERROR(Print(invocation.Has("json") ? exporting::Record(labels).dump(2) + "\n" : text));
  return 0;
}

}  // namespace

Command LabelCommand() {
  return {"label",
          "JOB [KEY=VALUE]*",
          "Set a job's labels, and list them; an empty value removes one",
          "ranktap label last mesh=fine",
          {{"json", "", "Print one JSON object"}},
          Label};
}

}  // namespace ranktap::cli
