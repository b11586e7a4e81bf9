// Reads all of a job's ranks at once, from its blocks. A v1::Rank with its totals takes some
// kilobytes and microseconds, which is too much for a million. So a block has each rank in brief,
// its details, and its totals by column, and a reader takes only what it needs. Diagnosis and
// queries use it, and the Store keeps the blocks up to date.

#pragma once

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "server/store/tables.h"
#include "server/store/vitals.h"

namespace ranktap::store {

// Writes the blocks of the ranks that the transaction has changed, and marks them as stale.
void RenewRosters(Tables& tables);
// For a block from before there were any.
void MakeRoster(Tables& tables, const std::string& job, int block);

// Consecutive ranks that are alike in brief: in their node and state, and in how, where and in
// which second they ended. IsUnread() can be asked of them too.
void ForEachBrief(Tables& tables, const v1::Job& job,
                  absl::FunctionRef<void(const v1::Rank& first, int count)> visit);
std::vector<v1::Rank> ReadBriefs(Tables& tables, const v1::Job& job);

// With all but their totals. Of those, a rank has its time, its unread time and its peak of memory,
// but only if it is observed, has died or is from an agent that does not tell `read_ns`.
void ForEachDetail(Tables& tables, const v1::Job& job, absl::FunctionRef<void(v1::Rank&)> visit);
// Their totals: all, or the time and one more metric.
Vitals ReadRankTotals(Tables& tables, const v1::Job& job,
                      std::optional<Metric> only = std::nullopt);

}  // namespace ranktap::store
