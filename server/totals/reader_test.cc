#include "server/totals/reader.h"

#include <random>

#include "core/model/by_name.h"
#include "gtest/gtest.h"
#include "server/store/rosters.h"
#include "server/store/test_store.h"

namespace ranktap::totals {
namespace {

constexpr int kRanks = 700;

// Its ranks have regions, of which one is inside its namesake, and a peer each.
class LargeJob : public testing::Test {
 protected:
  LargeJob() {
    job_.set_id("aa");
    job_.set_ranks(kRanks);
    job_.set_state(v1::Job::RUNNING);
    Write([&](store::Tables& tables) {
      tables.PutJob(job_);
      for (const auto& [id, path] : paths_) tables.AddPath("aa", Encode(path));
    });
    Send(0, kRanks - 1);
  }

  uint64_t Declare(uint64_t parent, PathKind kind, const std::string& name) {
    const Path path = {parent, kind, name};
    return (paths_[path.id()] = path).id();
  }

  void Write(auto work) {
    ASSERT_TRUE(
        store_->Transact([&](store::Tables& tables) { return work(tables), absl::OkStatus(); })
            .ok());
  }

  void Send(int first, int last, v1::Rank::State state = v1::Rank::RUNNING) {
    Write([&](store::Tables& tables) {
      for (int rank = first; rank <= last; ++rank) {
        Profile& profile = profiles_[rank] = {};
        for (uint64_t id : {outer_, inner_}) {
          if (random_() % 4 != 0)
            profile[{id}] = {{kCalls, 1 + random_() % 9}, {kTime, random_() % 99}};
        }
        profile[{peers_, (rank + 1) % kRanks}] = {{kSentBytes, 1 + random_() % 99}};
        v1::Snapshot snapshot;
        snapshot.set_revision(++revision_);
        *snapshot.mutable_rows() = Encode(profile);
        snapshot.mutable_rank()->set_rank(rank);
        snapshot.mutable_rank()->set_state(state);
        snapshot.mutable_rank()->set_node(absl::StrCat("n", rank / 100));
        *snapshot.mutable_rank()->mutable_totals() = Encode(Figures{{kTime, revision_}});
        tables.PutSnapshot("aa", snapshot);
      }
    });
  }

  int RenewDue() {
    std::vector<store::StaleBlock> due;
    Write([&](store::Tables& tables) { due = tables.ListDueBlocks(0, 100); });
    store::Paths paths;
    for (const store::StaleBlock& block : due) EXPECT_TRUE(Renew(*store_, block, paths).ok());
    return static_cast<int>(due.size());
  }

  // Whether the reader gives what the latest snapshots add up to.
  bool IsExact(const RankList& ranks = {}) {
    Summary expected;
    for (auto [rank, profile] : profiles_) {
      if (!Includes(ranks, rank)) continue;
      AddRowsByName(profile, paths_);
      for (const auto& [key, figures] : profile.rows()) expected[key].Add(rank, figures);
    }
    Rows found =
        RowsOf(*store_, job_, std::array{v1::KIND_REGION, v1::KIND_NAME, v1::KIND_PEERS}, ranks)
            .value();
    return found.rows.rows().size() == expected.rows().size() &&
           std::ranges::all_of(expected.rows(), [&](const auto& row) {
             return found.rows[row.key] == row.cells && found.paths.contains(row.key.path);
           });
  }

  const std::unique_ptr<store::Store> store_ = store::OpenTestStore();
  v1::Job job_;
  Paths paths_;
  const uint64_t outer_ = Declare(Declare(0, PathKind::kRegion, ""), PathKind::kRegion, "solve");
  const uint64_t inner_ = Declare(outer_, PathKind::kRegion, "solve");
  const uint64_t peers_ = Declare(0, PathKind::kPeers, "");
  std::map<int, Profile> profiles_;
  std::mt19937 random_{25};
  uint64_t revision_ = 0;
};

TEST_F(LargeJob, ItsTotalsAreTheSameWithBlocksAndWithout) {
  EXPECT_TRUE(IsExact());
  EXPECT_EQ(RenewDue(), 2);
  EXPECT_EQ(RenewDue(), 0);
  EXPECT_TRUE(IsExact());
  EXPECT_TRUE(IsExact(ParseRankList("3,200-600,699").value()));
}

TEST_F(LargeJob, WhileItRunsABlockMayBeAFewSnapshotsBehind) {
  RenewDue();
  Send(300, 310);
  EXPECT_EQ(RenewDue(), 0);
  Send(311, 340);
  EXPECT_FALSE(IsExact());
  job_.set_state(v1::Job::LOST);
  EXPECT_TRUE(IsExact());
  job_.set_state(v1::Job::RUNNING);
  Write([](store::Tables& tables) { tables.HurryBlocks("aa"); });
  EXPECT_TRUE(IsExact());
}

TEST_F(LargeJob, ARanksEndShowsAtOnce) {
  RenewDue();
  Send(300, 300, v1::Rank::FINISHED);
  EXPECT_TRUE(IsExact());
  EXPECT_EQ(RenewDue(), 1);
}

TEST_F(LargeJob, AChangeDuringARenewalIsNotLost) {
  std::vector<store::StaleBlock> due;
  Write([&](store::Tables& tables) { due = tables.ListDueBlocks(0, 1); });
  Send(256, kRanks - 1);
  store::Paths paths;
  for (int twice = 0; twice < 2; ++twice) EXPECT_TRUE(Renew(*store_, due.at(0), paths).ok());
  EXPECT_EQ(RenewDue(), 2);
}

TEST_F(LargeJob, ItsRosterFollowsEachChange) {
  Send(300, 301, v1::Rank::DIED);
  Send(650, 650);
  Write([&](store::Tables& tables) {
    const std::vector<v1::Rank> stored = tables.ListRanks("aa", 0, kRanks);
    const std::vector<v1::Rank> briefs = store::ReadBriefs(tables, job_);
    const store::Vitals totals = store::ReadRankTotals(tables, job_);
    ASSERT_EQ(briefs.size(), kRanks);
    for (int rank = 0; rank < kRanks; ++rank) {
      EXPECT_EQ(std::tuple(briefs[rank].rank(), briefs[rank].node(), briefs[rank].state(),
                           totals.Of(rank)),
                std::tuple(rank, stored[rank].node(), stored[rank].state(),
                           Decode(stored[rank].totals())));
    }
  });
}

}  // namespace
}  // namespace ranktap::totals
