#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "cli/commands/list.h"
#include "cli/report/words.h"
#include "cli/rpc/archives.h"
#include "cli/terminal/terminal.h"
#include "core/config/home.h"
#include "core/delivery/journal.h"
#include "core/os/status.h"
#include "server/export/records.h"

namespace ranktap::cli {
namespace {

// A folder may be a home, or its journals, or hold archives.
absl::StatusOr<std::vector<fs::path>> FilesAt(const fs::path& path) {
  std::error_code error;
  if (!fs::is_directory(path, error)) return std::vector{path};
  std::vector<fs::path> files;
  for (const fs::path& folder : {path, Home{path}.journals()}) {
    for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
         entry.increment(error)) {
      if (entry->path().extension() == kJournalExtension || entry->path().extension() == ".ranktap")
        files.push_back(entry->path());
    }
    if (error && folder == path)
      return absl::FailedPreconditionError(
          absl::StrCat("cannot read ", path.string(), ": ", error.message()));
  }
  if (files.empty())
    return absl::NotFoundError(absl::StrCat(path.string(), " holds no *.journal and no *.ranktap"));
  std::ranges::sort(files);
  return files;
}

absl::StatusOr<int> Import(const Invocation& invocation) {
  ASSIGN_OR_RETURN(const Client client, ReachHomeCollector(invocation.settings));
  std::map<std::string, std::pair<v1::Job, bool>> jobs;  // And whether it has changed.
  int status = 0;
  const auto is_ok = [&](const auto& result) {
    if (!result.ok()) Say(result.status().message());
    status |= result.ok() ? 0 : 1;
    return result.ok();
  };
  for (const std::string& named : invocation.operands) {
    const absl::StatusOr<std::vector<fs::path>> files = FilesAt(named);
    for (const fs::path& file : is_ok(files) ? *files : std::vector<fs::path>()) {
      const absl::StatusOr<v1::ImportJobResponse> imported = ImportFile(client, file);
      if (!is_ok(imported) || !imported->has_job()) continue;
      auto& [job, has_changed] = jobs[imported->job().id()];
      job = imported->job();
      has_changed |= imported->has_changed();
    }
  }
  exporting::Record list = exporting::Record::array();
  std::string text;
  for (const auto& [id, entry] : jobs) {
    list.push_back(exporting::JobRecord(entry.first));
    text +=
        Wrap("", absl::StrCat(entry.second ? "Imported " : "Already had ", Headline(entry.first)));
  }
  RETURN_IF_ERROR(Print(invocation.Has("json") ? list.dump(2) + "\n" : text));
  return status;
}

}  // namespace

Command ImportCommand() {
  return {"import",
          "FILE [FILE]*",
          "Take in archives, or folders of journals",
          "ranktap import job.ranktap",
          {{"json", "", "Print the jobs as a JSON list"}},
          Import};
}

}  // namespace ranktap::cli
