// What users do to the jobs that are kept: labels, and removal.

#include "absl/strings/ascii.h"
#include "core/os/status.h"
#include "server/query/limits.h"
#include "server/query/queries.h"

namespace ranktap::query {

absl::StatusOr<v1::Job> LabelJob(store::Store& store, const v1::LabelJobRequest& request) {
  for (const auto& [key, value] : request.labels()) {
    const auto is_allowed = [](char each) {
      return absl::ascii_isalnum(each) || each == '_' || each == '-';
    };
    if (key.empty() || key.size() > 63 || !std::ranges::all_of(key, is_allowed))
      return absl::InvalidArgumentError(
          absl::StrCat("labels: the key \"", key, "\" is not 1 to 63 letters, digits, _ and -"));
    if (value.size() > 255)
      return absl::InvalidArgumentError(
          absl::StrCat("labels: the value of ", key, " is over 255 bytes long"));
  }
  ASSIGN_OR_RETURN(const v1::Job found, GetJob(store, request.job()));
  RETURN_IF_ERROR(store.TransactOn({found.id()}, [&](store::Tables& tables) {
    std::optional<v1::Job> job = tables.GetJob(found.id());
    if (!job) return absl::OkStatus();
    auto& labels = *job->mutable_labels();
    for (const auto& [key, value] : request.labels())
      value.empty() ? void(labels.erase(key)) : void(labels[key] = value);
    if (labels.size() > 32) return absl::InvalidArgumentError("labels: a job has at most 32");
    tables.PutJob(*job);
    return absl::OkStatus();
  }));
  return GetJob(store, found.id());
}

absl::StatusOr<v1::Job> DeleteJob(store::Store& store, const v1::DeleteJobRequest& request) {
  ASSIGN_OR_RETURN(v1::Job job, FindJob(store, request.job()));
  if (job.state() == v1::Job::RUNNING)
    return absl::FailedPreconditionError(
        absl::StrCat("job ", job.id(), " is running; remove it once it has ended"));
  RETURN_IF_ERROR(store.DeleteJob(job.id()));
  return job;
}

}  // namespace ranktap::query
