#include "cli/rpc/archives.h"

#include <fcntl.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "cli/rpc/daemon.h"
#include "cli/terminal/progress.h"
#include "core/os/descriptor.h"
#include "core/os/status.h"
#include "server/daemon/in_memory_collector.h"

namespace ranktap::cli {
namespace {

absl::StatusOr<Client> EmptyCollector() {
  ASSIGN_OR_RETURN(InnerCollector inner, StartEmptyCollector());
  return Client(std::move(inner.connection), std::move(inner.channel));
}

absl::StatusOr<v1::Job> Copy(const Client& from, const std::string& name, const Client& to) {
  ASSIGN_OR_RETURN(const v1::Job job, from.RefreshJob(name));
  v1::ExportJobRequest request;
  request.set_job(job.id());
  request.set_format("ranktap");
  ASSIGN_OR_RETURN(
      const v1::ImportJobResponse copy, to.ImportJob(name, [&](const Client::Sink& sink) {
        return from.ExportJob(
            request, [&](const v1::ExportJobResponse& piece) { return sink(piece.data()); });
      }));
  return copy.job();
}

}  // namespace

absl::StatusOr<v1::ImportJobResponse> ImportFile(const Client& client, const fs::path& path) {
  const auto failure = [&] { return SystemError(absl::StrCat("cannot read ", path.string())); };
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return failure();
  std::error_code error;
  const auto size = static_cast<double>(fs::file_size(path, error));
  Progress progress("importing");
  return client.ImportJob(path, [&](const Client::Sink& sink) {
    std::string piece(1 << 20, '\0');
    for (ssize_t got = 0, sent = 0; (got = read(*file, piece.data(), piece.size())) != 0;
         sent += got) {
      RETURN_IF_ERROR(got < 0 ? failure() : sink(piece.substr(0, got)));
      progress.Show(static_cast<double>(sent) / size);
    }
    return absl::OkStatus();
  });
}

bool IsArchive(const std::string& name) {
  if (name.ends_with(".ranktap")) return true;
  std::error_code error;
  const Descriptor file(fs::is_regular_file(name, error) ? open(name.c_str(), O_RDONLY | O_CLOEXEC)
                                                         : -1);
  // A job is often named after its program, which may be a file here.
  std::string start(8, '\0');
  return read(*file, start.data(), start.size()) > 0 && start == "ranktap-";
}

absl::StatusOr<Client> ReachJobs(const Settings& settings, const std::vector<std::string>& names,
                                 std::vector<v1::Job>& jobs) {
  if (std::ranges::none_of(names, IsArchive)) {
    ASSIGN_OR_RETURN(Client client, ReachCollector(settings));
    for (const std::string& name : names) {
      ASSIGN_OR_RETURN(jobs.emplace_back(), client.RefreshJob(name));
    }
    return client;
  }
  // It may have to start a collector, which comes before any thread.
  absl::StatusOr<Client> home;
  if (!std::ranges::all_of(names, IsArchive)) {
    ASSIGN_OR_RETURN(home, ReachCollector(settings));
  }
  const auto bring = [&](const std::string& name, const Client& to) -> absl::StatusOr<v1::Job> {
    if (!IsArchive(name)) return Copy(*home, name, to);
    ASSIGN_OR_RETURN(const v1::ImportJobResponse imported, ImportFile(to, name));
    if (!imported.has_job()) return absl::NotFoundError(name + " holds no job");
    return imported.job();
  };
  ASSIGN_OR_RETURN(Client client, EmptyCollector());
  for (const std::string& name : names) {
    ASSIGN_OR_RETURN(jobs.emplace_back(), bring(name, client));
  }
  // A collector keeps only the later of two copies of one job.
  if (jobs.size() == 2 && jobs[0].id() == jobs[1].id() && names[0] != names[1]) {
    ASSIGN_OR_RETURN(const Client apart, EmptyCollector());
    ASSIGN_OR_RETURN(const v1::Job second, bring(names[1], apart));
    if (second.duration_ns() != jobs[0].duration_ns())
      return absl::InvalidArgumentError(
          absl::StrCat(names[0], " and ", names[1],
                       " are the same job at two moments; compare stretches of the later, such as "
                       "JOB@..1h and JOB@1h.."));
  }
  return client;
}

absl::StatusOr<Client> ReachHomeCollector(const Settings& settings) {
  ASSIGN_OR_RETURN(Client client, ReachCollector(settings));
  if (!client.connection().url().empty()) return client;
  return absl::FailedPreconditionError(
      "the home has no collector, and none is started inside a batch job; run this on a login "
      "node");
}

}  // namespace ranktap::cli
