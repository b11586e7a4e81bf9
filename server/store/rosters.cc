#include "server/store/rosters.h"

#include <algorithm>

#include "absl/time/clock.h"
#include "core/wire/codec.h"

namespace ranktap::store {
namespace {

v1::Rank BriefOf(const v1::Rank& rank) {
  v1::Rank brief;
  brief.set_node(rank.node());
  brief.set_state(rank.state());
  brief.set_ending(rank.ending());
  brief.set_is_observed(rank.is_observed());
  if (rank.is_observed()) *brief.mutable_totals() = rank.totals();
  if (rank.has_last_place()) *brief.mutable_last_place() = rank.last_place();
  if (rank.state() != v1::Rank::RUNNING)
    brief.mutable_read_time()->set_seconds(rank.read_time().seconds() + 1);
  return brief;
}

// One block's ranks, as they are changed.
class Roster {
 public:
  static Roster OfMembers(Tables& tables, const std::string& job, int block) {
    Roster roster(block);
    tables.ForEachRank(job, block * kRanksPerBlock, (block + 1) * kRanksPerBlock - 1,
                       [&](const v1::Rank& rank) { roster.Put(rank); });
    return roster;
  }

  static std::optional<Roster> Stored(Tables& tables, const std::string& job, int block) {
    std::optional<v1::Block> details = tables.GetBlock(job, block, BlockPart::kDetails);
    if (!details) return std::nullopt;
    Roster roster(block);
    roster.details_ = *std::move(details);
    roster.totals_.Add(
        tables.GetBlock(job, block, BlockPart::kVitals).value_or(v1::Block()).rows());
    return roster;
  }

  // Returns whether it is new, or is other than it was in brief.
  bool Put(v1::Rank rank) {
    const Figures totals = Decode(rank.totals());
    totals_.Set(rank.rank(), totals);
    rank.clear_totals();
    if (rank.is_observed() || rank.state() == v1::Rank::DIED || rank.read_ns() == 0)
      *rank.mutable_totals() = Encode(Figures{{kTime, totals[kTime]},
                                              {kUnreadTime, totals[kUnreadTime]},
                                              {kPeakRss, totals[kPeakRss]}});
    auto& ranks = *details_.mutable_ranks();
    const auto place =
        std::ranges::lower_bound(ranks, rank.rank(), {}, &v1::Rank::rank) - ranks.begin();
    const bool is_new =
        place == ranks.size() || ranks[static_cast<int>(place)].rank() != rank.rank();
    if (is_new) {
      ranks.Add();
      std::rotate(ranks.pointer_begin() + place, ranks.pointer_end() - 1, ranks.pointer_end());
    }
    v1::Rank& kept = ranks[static_cast<int>(place)];
    const bool is_news =
        is_new || kept.state() != rank.state() || rank.state() != v1::Rank::RUNNING;
    has_new_briefs_ |= is_news || rank.is_observed() || kept.node() != rank.node();
    kept = std::move(rank);
    return is_news;
  }

  v1::Block Part(BlockPart part) const {
    if (part == BlockPart::kDetails) return details_;
    v1::Block record;
    if (part == BlockPart::kVitals) {
      if (totals_.blocks().contains(block_)) *record.mutable_rows() = totals_.Encode(block_);
      return record;
    }
    std::string last;
    for (int next = -1; const v1::Rank& rank : details_.ranks()) {
      v1::Rank brief = BriefOf(rank);
      const std::string before = std::exchange(last, brief.SerializeAsString());
      if (std::exchange(next, rank.rank() + 1) == rank.rank() && last == before) {
        ++*record.mutable_repeats()->rbegin();
        continue;
      }
      brief.set_rank(rank.rank());
      *record.add_ranks() = std::move(brief);
      record.add_repeats(1);
    }
    return record;
  }

  void Write(Tables& tables, const std::string& job) const {
    if (has_new_briefs_) tables.PutBlock(job, block_, BlockPart::kBriefs, Part(BlockPart::kBriefs));
    tables.PutBlock(job, block_, BlockPart::kDetails, details_);
    tables.PutBlock(job, block_, BlockPart::kVitals, Part(BlockPart::kVitals));
  }

 private:
  explicit Roster(int block) : block_(block) {}

  int block_;
  v1::Block details_;
  Vitals totals_;
  bool has_new_briefs_ = false;
};

void ForEachPart(Tables& tables, const v1::Job& job, BlockPart part,
                 absl::FunctionRef<void(v1::Block&)> visit) {
  RenewRosters(tables);
  for (int block = 0; block * kRanksPerBlock < job.ranks(); ++block) {
    std::optional<v1::Block> record = tables.GetBlock(job.id(), block, part);
    if (!record) record = Roster::OfMembers(tables, job.id(), block).Part(part);
    visit(*record);
  }
}

}  // namespace

void RenewRosters(Tables& tables) {
  for (const auto& [key, ranks] : tables.TakeChangedRanks()) {
    const auto& [job, block] = key;
    std::optional<Roster> roster = Roster::Stored(tables, job, block);
    // A rank's start and its end are shown at once.
    bool is_due = !roster;
    if (roster) {
      for (int number : ranks)
        tables.ForEachRank(job, number, number,
                           [&](const v1::Rank& rank) { is_due |= roster->Put(rank); });
    } else {
      roster = Roster::OfMembers(tables, job, block);
    }
    roster->Write(tables, job);
    tables.MarkStale({job, block, std::ssize(ranks) + (is_due ? StaleBlock::kUrgentChanges : 0),
                      absl::GetCurrentTimeNanos()});
  }
}

void MakeRoster(Tables& tables, const std::string& job, int block) {
  if (!tables.GetBlock(job, block, BlockPart::kBriefs))
    Roster::OfMembers(tables, job, block).Write(tables, job);
}

void ForEachBrief(Tables& tables, const v1::Job& job,
                  absl::FunctionRef<void(const v1::Rank&, int)> visit) {
  ForEachPart(tables, job, BlockPart::kBriefs, [&](const v1::Block& block) {
    for (int i = 0; i < block.ranks_size(); ++i) visit(block.ranks(i), block.repeats(i));
  });
}

std::vector<v1::Rank> ReadBriefs(Tables& tables, const v1::Job& job) {
  std::vector<v1::Rank> ranks;
  ranks.reserve(job.measured_ranks() + job.observed_ranks());
  ForEachBrief(tables, job, [&](const v1::Rank& first, int count) {
    for (int i = 0; i < count; ++i) ranks.emplace_back(first).set_rank(first.rank() + i);
  });
  return ranks;
}

void ForEachDetail(Tables& tables, const v1::Job& job, absl::FunctionRef<void(v1::Rank&)> visit) {
  ForEachPart(tables, job, BlockPart::kDetails, [&](v1::Block& block) {
    for (v1::Rank& rank : *block.mutable_ranks()) visit(rank);
  });
}

Vitals ReadRankTotals(Tables& tables, const v1::Job& job, std::optional<Metric> only) {
  Vitals totals;
  ForEachPart(tables, job, BlockPart::kVitals, [&](v1::Block& block) {
    for (v1::Table::Column& column : *block.mutable_rows()->mutable_columns()) {
      if (only && column.metric() != NameOf(*only) && column.metric() != NameOf(kTime))
        column.clear_total();
    }
    totals.Add(block.rows());
  });
  return totals;
}

}  // namespace ranktap::store
