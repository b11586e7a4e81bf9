#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "core/status.h"
#include "server/diagnose/assess.h"
#include "server/query/limits.h"
#include "server/query/queries.h"

namespace ranktap::query {
namespace {

absl::StatusOr<v1::Job> Find(store::Tables& tables, const std::string& name) {
  if (name == "last") {
    std::vector<v1::Job> newest = tables.ListJobs("", "", 1);
    if (newest.empty())
      return absl::NotFoundError("there is no job yet; start one with `ranktap run -- mpirun ...`");
    return std::move(newest.front());
  }
  if (auto job = tables.GetJob(name)) return *std::move(job);
  if (auto job = tables.NewestJobCalled(name)) return *std::move(job);

  const std::string prefix = absl::AsciiStrToLower(absl::StripAsciiWhitespace(name));
  if (prefix.empty()) return absl::InvalidArgumentError("job: give an id, a name or \"last\"");
  const std::vector<std::string> ids = tables.JobIdsStartingWith(prefix, 3);
  if (ids.empty())
    return absl::NotFoundError(
        absl::StrCat("no job is called \"", name, "\"; `ranktap jobs` lists them"));
  if (ids.size() > 1) {
    return absl::InvalidArgumentError(absl::StrCat("\"", name, "\" begins several ids, such as ",
                                                   absl::StrJoin(ids, ", "), "; give more of it"));
  }
  return tables.GetJob(ids.front()).value_or(v1::Job());
}

}  // namespace

absl::StatusOr<v1::Job> GetJob(store::Store& store, const std::string& name) {
  ASSIGN_OR_RETURN(v1::Job job,
                   store.Read([&](store::Tables& tables) { return Find(tables, name); }));
  diagnose::NoticeSilence(absl::Now(), job);
  return job;
}

absl::StatusOr<v1::ListJobsResponse> ListJobs(store::Store& store,
                                              const v1::ListJobsRequest& request) {
  ASSIGN_OR_RETURN(const int size, SizeAsked("page_size", request.page_size(), 100, 200));
  return store.Read([&](store::Tables& tables) -> absl::StatusOr<v1::ListJobsResponse> {
    if (!request.page_token().empty() && !tables.GetJob(request.page_token()))
      return BadPageToken();
    v1::ListJobsResponse response;
    for (v1::Job& job : tables.ListJobs(request.page_token(), request.run_id(), size + 1)) {
      if (response.jobs_size() == size) {
        response.set_next_page_token(response.jobs(size - 1).id());
        break;
      }
      diagnose::NoticeSilence(absl::Now(), job);
      *response.add_jobs() = std::move(job);
    }
    return response;
  });
}

absl::StatusOr<v1::ListRanksResponse> ListRanks(store::Store& store,
                                                const v1::ListRanksRequest& request) {
  ASSIGN_OR_RETURN(const int size, SizeAsked("page_size", request.page_size(), 1000, 2000));
  int first = 0;
  if (!request.page_token().empty() && !absl::SimpleAtoi(request.page_token(), &first))
    return BadPageToken();
  return store.Read([&](store::Tables& tables) -> absl::StatusOr<v1::ListRanksResponse> {
    ASSIGN_OR_RETURN(const v1::Job job, Find(tables, request.job()));
    v1::ListRanksResponse response;
    for (v1::Rank& rank : tables.ListRanks(job.id(), first, size + 1)) {
      if (response.ranks_size() == size) {
        response.set_next_page_token(absl::StrCat(rank.rank()));
        break;
      }
      *response.add_ranks() = std::move(rank);
    }
    return response;
  });
}

}  // namespace ranktap::query
