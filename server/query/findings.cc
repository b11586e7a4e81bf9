#include "server/diagnose/findings.h"

#include "core/os/status.h"
#include "server/diagnose/crash.h"
#include "server/query/limits.h"
#include "server/query/queries.h"

namespace ranktap::query {

absl::StatusOr<std::vector<v1::Finding>> FindingsOf(store::Store& store, const v1::Job& job) {
  return store.Read([&](store::Tables& tables) -> absl::StatusOr<std::vector<v1::Finding>> {
    v1::Diagnosis diagnosis = tables.GetDiagnosis(job.id());
    const bool names_a_node =
        std::ranges::any_of(diagnosis.findings(), [](const v1::Finding& finding) {
          return finding.kind() == v1::Finding::CRASH && finding.end_ns() == 0;
        });
    // Nothing arrives to have this one stored.
    if (job.state() == v1::Job::LOST && !names_a_node)
      *diagnosis.add_findings() = diagnose::FindingOfLoss(job);
    return diagnose::Ranked(diagnosis);
  });
}

absl::StatusOr<v1::ListFindingsResponse> ListFindings(store::Store& store,
                                                      const v1::ListFindingsRequest& request) {
  ASSIGN_OR_RETURN(const int size, SizeAsked("page_size", request.page_size(), 50, 50));
  ASSIGN_OR_RETURN(const v1::Job job, GetJob(store, request.job()));
  ASSIGN_OR_RETURN(std::vector<v1::Finding> findings, FindingsOf(store, job));
  return PageOf(findings, size, request.page_token(), &v1::ListFindingsResponse::add_findings);
}

}  // namespace ranktap::query
