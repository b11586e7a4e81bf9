// The one way to a job's totals over many ranks. Lists of rows, efficiencies, the matrix, traffic,
// comparisons and exports all read them here. It takes a block of ranks as the store keeps it where
// it can, and merges the ranks' snapshots where it cannot.

#pragma once

#include <span>

#include "server/store/snapshots.h"
#include "server/totals/parts.h"

namespace ranktap::totals {

// What every part tells of the ranks that it is made of.
struct Extent {
  int ranks = 0;
  diagnose::Ages ages;
  Figures vitals;
};

// Visits a part of each block that has any of `ranks`, made of only those. While the job runs, a
// block may be behind by a few snapshots; see StaleBlock.
absl::StatusOr<Extent> ForEachBlock(store::Store& store, const v1::Job& job, const RankList& ranks,
                                    BlockPart part,
                                    absl::FunctionRef<void(const v1::Block&)> visit);

struct Rows {
  Extent extent;
  Summary rows;
  store::Paths paths;  // For them all.
};

// At least the rows of these kinds, merged over the ranks.
absl::StatusOr<Rows> RowsOf(store::Store& store, const v1::Job& job,
                            std::span<const v1::Kind> kinds, const RankList& ranks = {});

// Merges a stale block again, and keeps it. `paths` are the job's, or empty, and are kept up to
// date.
absl::Status Renew(store::Store& store, const store::StaleBlock& block, store::Paths& paths);

}  // namespace ranktap::totals
