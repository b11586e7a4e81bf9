#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "core/os/clock.h"
#include "core/os/status.h"
#include "server/diagnose/assess.h"
#include "server/query/filter.h"
#include "server/query/limits.h"
#include "server/query/queries.h"

namespace ranktap::query {
namespace {

absl::StatusOr<v1::Job> Find(store::Tables& tables, const std::string& name) {
  if (name == "last") {
    if (auto job = tables.NewestJob()) return *std::move(job);
    return absl::NotFoundError("there is no job yet; start one with `ranktap run -- mpirun ...`");
  }
  if (auto job = tables.GetJob(name)) return *std::move(job);
  if (auto job = tables.NewestJobCalled(name)) return *std::move(job);

  const std::string prefix = absl::AsciiStrToLower(absl::StripAsciiWhitespace(name));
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

bool NeedsAttention(const v1::Job& job) {
  return job.state() == v1::Job::LOST ? absl::Now() - FromProto(job.update_time()) < absl::Hours(24)
                                      : job.findings() > 0;
}

}  // namespace

absl::StatusOr<v1::Job> GetJob(store::Store& store, const std::string& name, const char* field) {
  ASSIGN_OR_RETURN(v1::Job job, FindJob(store, name, field));
  if (!job.damage().empty()) return absl::DataLossError(job.damage());
  return job;
}

absl::StatusOr<v1::Job> FindJob(store::Store& store, const std::string& name, const char* field) {
  if (absl::StripAsciiWhitespace(name).empty())
    return absl::InvalidArgumentError(absl::StrCat(field, ": give an id, a name or \"last\""));
  absl::StatusOr<v1::Job> job =
      store.Read([&](store::Tables& tables) { return Find(tables, name); });
  if (job.ok()) diagnose::NoticeSilence(absl::Now(), *job);
  if (job.ok() || field == std::string_view("job")) return job;
  return absl::Status(job.status().code(), absl::StrCat(field, ": ", job.status().message()));
}

// A page's token is the place of the last job looked at, which may have been removed since.
absl::StatusOr<v1::ListJobsResponse> ListJobs(store::Store& store,
                                              const v1::ListJobsRequest& request) {
  constexpr int kMostLookedAt = 5000;
  ASSIGN_OR_RETURN(const int size, SizeAsked("page_size", request.page_size(), 100, 200));
  ASSIGN_OR_RETURN(const Filter filter, Filter::Parse(request.filter()));
  if (request.needing_attention() && !request.run_id().empty())
    return absl::InvalidArgumentError("needing_attention: not with run_id");
  const std::pair<std::string, std::string> token = absl::StrSplit(request.page_token(), ' ');
  store::JobPlace after = {.id = token.second};
  if (!request.page_token().empty() &&
      (!absl::SimpleAtoi(token.first, &after.start_ns) || after.id.empty()))
    return BadPageToken();
  return store.Read([&](store::Tables& tables) -> absl::StatusOr<v1::ListJobsResponse> {
    v1::ListJobsResponse response;
    Page page(size);
    for (int looked_at = 0; looked_at < kMostLookedAt && !page.is_over();) {
      std::vector<v1::Job> jobs = request.needing_attention()
                                      ? tables.ListUnendedJobs(after, size + 1)
                                      : tables.ListJobs(after, request.run_id(), size + 1);
      if (jobs.empty()) return response;
      for (v1::Job& job : jobs) {
        diagnose::NoticeSilence(absl::Now(), job);
        const bool is_taken = !job.is_superseded() && filter.Takes(job) &&
                              (!request.needing_attention() || NeedsAttention(job));
        if (is_taken && !page.HasRoomFor(job)) break;
        after = store::JobPlace::Of(job);
        ++looked_at;
        if (is_taken) *response.add_jobs() = std::move(job);
      }
    }
    response.set_next_page_token(absl::StrCat(after.start_ns, " ", after.id));
    return response;
  });
}

}  // namespace ranktap::query
