#include "server/totals/reader.h"

#include <algorithm>
#include <set>

#include "absl/time/clock.h"
#include "core/os/status.h"
#include "server/store/rosters.h"

namespace ranktap::totals {
namespace {

using store::kRanksPerBlock;

// Those of `ranks` that are in a block. Empty if none is.
RankList Within(const RankList& ranks, int first, int last) {
  RankList inside;
  const auto add = [&](int from, int to) {
    v1::RankRange range;
    range.set_first(std::max(from, first));
    range.set_last(std::min(to, last));
    if (range.first() <= range.last()) *inside.Add() = range;
  };
  if (ranks.empty()) add(first, last);
  for (const v1::RankRange& range : ranks) add(range.first(), range.last());
  return inside;
}

absl::Status AddSnapshots(store::Store& store, const std::string& job, const RankList& ranks,
                          store::Paths& paths, std::span<PartMaker> makers) {
  const auto add = [&](const v1::Snapshot& snapshot) {
    for (PartMaker& maker : makers) maker.Add(snapshot, paths);
    return absl::OkStatus();
  };
  return store::ForEachSnapshot(store, job, paths, add, ranks);
}

absl::StatusOr<Extent> VisitBlocks(store::Store& store, const v1::Job& job, const RankList& ranks,
                                   BlockPart part, store::Paths& paths,
                                   absl::FunctionRef<void(const v1::Block&)> visit) {
  Extent extent;
  ASSIGN_OR_RETURN(const std::vector<int> stale, store.Read([&](store::Tables& tables) {
    const bool may_lag = job.state() == v1::Job::RUNNING;
    return absl::StatusOr<std::vector<int>>(
        tables.ListStaleBlocks(job.id(), may_lag ? store::StaleBlock::kUrgentChanges : 1));
  }));
  for (int number = 0; number * kRanksPerBlock < job.ranks(); ++number) {
    const int first = number * kRanksPerBlock;
    const int last = std::min(first + kRanksPerBlock, job.ranks()) - 1;
    const RankList wanted = Within(ranks, first, last);
    if (wanted.empty()) continue;
    std::optional<v1::Block> block;
    if (wanted[0].first() == first && wanted[0].last() == last &&
        !std::ranges::binary_search(stale, number)) {
      RETURN_IF_ERROR(store.Read([&](store::Tables& tables) {
        block = tables.GetBlock(job.id(), number, part);
        return absl::OkStatus();
      }));
    }
    if (!block) {
      PartMaker maker(part);
      RETURN_IF_ERROR(AddSnapshots(store, job.id(), wanted, paths, {&maker, 1}));
      block = std::move(maker).Finish();
    }
    extent.ranks += block->merged_ranks();
    extent.ages.Merge({block->oldest_ns(), block->newest_ns()});
    extent.vitals.Merge(Decode(block->vitals()));
    visit(*block);
  }
  return extent;
}

}  // namespace

absl::StatusOr<Extent> ForEachBlock(store::Store& store, const v1::Job& job, const RankList& ranks,
                                    BlockPart part,
                                    absl::FunctionRef<void(const v1::Block&)> visit) {
  store::Paths paths;
  return VisitBlocks(store, job, ranks, part, paths, visit);
}

absl::StatusOr<Rows> RowsOf(store::Store& store, const v1::Job& job,
                            std::span<const v1::Kind> kinds, const RankList& ranks) {
  std::set<BlockPart> parts;
  for (v1::Kind kind : kinds) parts.insert(PartWith(kind));
  Rows all;
  Merger merger;
  for (BlockPart part : parts) {
    ASSIGN_OR_RETURN(Extent extent,
                     VisitBlocks(store, job, ranks, part, all.paths,
                                 [&](const v1::Block& block) { merger.Add(block.rows()); }));
    if (part == *parts.begin()) all.extent = std::move(extent);
  }
  all.rows = merger.Decode();
  // A kept block may have rows that no snapshot read here has.
  if (job.ranks() > kRanksPerBlock) {
    ASSIGN_OR_RETURN(all.paths, store::PathsOf(store, job.id()));
  }
  if (parts.contains(BlockPart::kNames)) AddPathsOfNames(all.paths);
  return all;
}

absl::Status Renew(store::Store& store, const store::StaleBlock& block, store::Paths& paths) {
  std::vector<PartMaker> makers(std::begin(kKeptParts), std::end(kKeptParts));
  const int first = block.block * kRanksPerBlock;
  absl::Status read =
      AddSnapshots(store, block.job, Within({}, first, first + kRanksPerBlock - 1), paths, makers);
  if (!read.ok() && !absl::IsDataLoss(read)) return read;
  std::vector<v1::Block> parts;
  parts.reserve(makers.size());
  for (PartMaker& maker : makers) parts.push_back(std::move(maker).Finish());
  return store.TransactOn({block.job}, [&](store::Tables& tables) {
    // Only a transaction that writes can set a damaged job aside.
    if (!read.ok()) tables.ListSnapshots(block.job, first, kRanksPerBlock);
    if (!read.ok()) return read;
    if (!tables.MarkRenewed(block, absl::GetCurrentTimeNanos())) return absl::OkStatus();
    store::MakeRoster(tables, block.job, block.block);
    for (size_t i = 0; i < parts.size(); ++i)
      tables.PutBlock(block.job, block.block, kKeptParts[i], parts[i]);
    return absl::OkStatus();
  });
}

}  // namespace ranktap::totals
