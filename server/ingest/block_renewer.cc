#include "server/ingest/block_renewer.h"

#include "absl/time/clock.h"
#include "core/os/clock.h"
#include "core/os/log.h"
#include "core/os/status.h"
#include "server/totals/reader.h"

namespace ranktap::ingest {
namespace {

// However few its changes.
constexpr absl::Duration kLongestLag = absl::Minutes(10);
constexpr int kBlocksInPass = 8;

}  // namespace

// It takes at most half a core.
Worker::Rest BlockRenewer::Pass() {
  const absl::Time start = SteadyNow();
  const absl::StatusOr<bool> has_worked = RenewSome();
  if (!has_worked.ok()) {
    Log("cannot merge a job's totals", has_worked.status());
    return {absl::Seconds(1), absl::Seconds(10)};
  }
  if (*has_worked) return {SteadyNow() - start, SteadyNow() - start};
  return {absl::Milliseconds(250), absl::Seconds(has_marks_ ? 1 : 60)};
}

absl::StatusOr<bool> BlockRenewer::RenewSome() {
  std::vector<store::StaleBlock> due;
  std::vector<store::StaleBlock> in_vain;
  if (!store_.damage().ok()) return has_marks_ = false;
  RETURN_IF_ERROR(store_.Read([&](store::Tables& tables) {
    has_marks_ = !tables.ListDueBlocks(INT64_MAX, 1).empty();
    for (store::StaleBlock& block :
         tables.ListDueBlocks(absl::ToUnixNanos(absl::Now() - kLongestLag), kBlocksInPass)) {
      const std::optional<v1::Job> job = tables.GetJob(block.job);
      const bool is_sound = job && (job->damage().empty() || !job->work_id().empty());
      (is_sound ? due : in_vain).push_back(std::move(block));
    }
    return absl::OkStatus();
  }));
  for (const store::StaleBlock& block : in_vain) {
    RETURN_IF_ERROR(store_.TransactOn({block.job}, [&](store::Tables& tables) {
      tables.MarkRenewed(block, 0);
      return absl::OkStatus();
    }));
  }
  std::map<std::string, store::Paths> paths;
  for (const store::StaleBlock& block : due)
    RETURN_IF_ERROR(totals::Renew(store_, block, paths[block.job]));
  return !due.empty() || !in_vain.empty();
}

}  // namespace ranktap::ingest
