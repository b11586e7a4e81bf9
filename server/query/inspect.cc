#include <algorithm>

#include "core/model/hash.h"
#include "core/os/status.h"
#include "core/os/system.h"
#include "core/wire/rank_list.h"
#include "server/query/commands.h"
#include "server/query/limits.h"
#include "server/query/queries.h"
#include "server/store/rosters.h"

namespace ranktap::query {
namespace {

constexpr int64_t kUsualSampleNs = 10'000'000'000;
constexpr int64_t kLongestSampleNs = 3'600'000'000'000;

absl::Status Check(const v1::Inspection& asked) {
  const bool is_sample = asked.kind() == v1::Inspection::SAMPLE;
  if (!is_sample && asked.kind() != v1::Inspection::STACKS)
    return absl::InvalidArgumentError("inspection.kind: give STACKS or SAMPLE");
  if (asked.duration_ns() < 0 || asked.duration_ns() > (is_sample ? kLongestSampleNs : 0))
    return absl::InvalidArgumentError(
        "inspection.duration_ns: only a sample has one, of at most an hour");
  if (is_sample && asked.may_stop())
    return absl::InvalidArgumentError("inspection.may_stop: a sample never stops a thread");
  return CheckRanks("inspection.ranks", asked.ranks());
}

}  // namespace

absl::StatusOr<v1::Inspection> InspectJob(store::Store& store, ingest::ConnectedAgents& agents,
                                          const v1::InspectJobRequest& request) {
  RETURN_IF_ERROR(Check(request.inspection()));
  ASSIGN_OR_RETURN(const v1::Job job, GetJob(store, request.job()));
  v1::Command command;
  v1::Inspection& inspection = *command.mutable_inspect() = request.inspection();
  inspection.set_id(Hash(RandomHex(8)) | 2);  // Neither none nor the whole run's.
  inspection.set_cause(v1::Inspection::REQUEST);
  inspection.set_begin_ns(job.periods() * job.period_ns());
  inspection.clear_answered_ranks();
  if (inspection.kind() == v1::Inspection::SAMPLE && inspection.duration_ns() == 0)
    inspection.set_duration_ns(kUsualSampleNs);
  return store.TransactOn({job.id()}, [&](store::Tables& tables) -> absl::StatusOr<v1::Inspection> {
    int asked = 0;
    store::ForEachBrief(tables, job, [&](const v1::Rank& brief, int count) {
      for (int rank = brief.rank();
           brief.state() == v1::Rank::RUNNING && rank < brief.rank() + count; ++rank)
        asked += Includes(inspection.ranks(), rank) ? 1 : 0;
    });
    inspection.set_asked_ranks(asked);
    if (inspection.asked_ranks() == 0 && job.state() == v1::Job::RUNNING &&
        !inspection.ranks().empty())
      return absl::InvalidArgumentError(
          absl::StrCat("inspection.ranks: none of ", FormatRanks(inspection.ranks()),
                       " is running; the job has 0-", job.ranks() - 1));
    RETURN_IF_ERROR(Tell(agents, job, command));
    tables.AddInspection(job.id(), inspection);
    return inspection;
  });
}

}  // namespace ranktap::query
