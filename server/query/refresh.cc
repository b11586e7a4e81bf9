#include "absl/time/clock.h"
#include "core/os/clock.h"
#include "core/os/status.h"
#include "server/query/commands.h"
#include "server/query/queries.h"
#include "server/store/rosters.h"

namespace ranktap::query {
namespace {

// When each running rank was read, by rank. Only a change counts: the times are the nodes' own.
using ReadTimes = absl::flat_hash_map<int, absl::Time>;

absl::StatusOr<ReadTimes> ReadTimesOf(store::Store& store, const v1::Job& job) {
  return store.Read([&](store::Tables& tables) -> absl::StatusOr<ReadTimes> {
    ReadTimes times;
    store::ForEachDetail(tables, job, [&](const v1::Rank& rank) {
      if (rank.state() == v1::Rank::RUNNING) times[rank.rank()] = FromProto(rank.read_time());
    });
    return times;
  });
}

}  // namespace

absl::StatusOr<v1::Job> RefreshJob(store::Store& store, ingest::ConnectedAgents& agents,
                                   absl::FunctionRef<void()> catch_up,
                                   const v1::RefreshJobRequest& request) {
  ASSIGN_OR_RETURN(v1::Job job, GetJob(store, request.job()));
  ASSIGN_OR_RETURN(ReadTimes stale, ReadTimesOf(store, job));
  v1::Command command;
  command.set_take_snapshots(true);
  if (stale.empty() || !agents.Command(job.id(), command)) return job;

  const absl::Time deadline =
      SteadyNow() + std::min(2 * absl::Nanoseconds(job.period_ns()), absl::Seconds(10));
  for (absl::Duration pause = absl::Milliseconds(5); !stale.empty() && SteadyNow() < deadline;
       pause *= 1.5) {
    absl::SleepFor(std::min(pause, deadline - SteadyNow()));
    ASSIGN_OR_RETURN(ReadTimes now, ReadTimesOf(store, job));
    absl::erase_if(stale, [&](const auto& entry) { return now[entry.first] != entry.second; });
  }
  if (job.ranks() > store::kRanksPerBlock) {
    RETURN_IF_ERROR(store.TransactOn({job.id()}, [&](store::Tables& tables) {
      tables.HurryBlocks(job.id());
      return absl::OkStatus();
    }));
  }
  catch_up();
  return GetJob(store, job.id());
}

}  // namespace ranktap::query
