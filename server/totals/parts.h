// Merges some ranks' snapshots into one part of a block. The reader and the BlockRenewer use it.
//
//   part        has                                           for
//   kRows       all rows but those of peers, and the vitals   lists of rows, comparisons, exports
//   kNames      the regions by name                           the flat view
//   kLoads      regions' times by node                        efficiencies
//   kPairs      who sent how much to whom                     the matrix, and traffic
//   kPeerRows   the rows of peers and targets                 lists of rows
//
// Each also tells how many ranks it has, and their ages.

#pragma once

#include "core/wire/merger.h"
#include "server/diagnose/efficiency.h"
#include "server/totals/names.h"
#include "server/totals/region_loads.h"

namespace ranktap::totals {

using store::BlockPart;

inline constexpr BlockPart kKeptParts[] = {BlockPart::kRows, BlockPart::kNames, BlockPart::kLoads,
                                           BlockPart::kPairs};

// The part that has the rows of a kind.
BlockPart PartWith(v1::Kind kind);

class PartMaker {
 public:
  explicit PartMaker(BlockPart part) : part_(part) {}

  // In order of rank. `paths` must name all its rows.
  void Add(const v1::Snapshot& snapshot, const store::Paths& paths);
  v1::Block Finish() &&;

 private:
  void AddPairs(const v1::Snapshot& snapshot, const store::Paths& paths);

  BlockPart part_;
  v1::Block block_;
  diagnose::Ages ages_;
  Figures vitals_;
  Merger rows_;
  RowsByName names_;
  RegionLoads loads_;
};

}  // namespace ranktap::totals
