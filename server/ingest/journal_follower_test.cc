#include "server/ingest/journal_follower.h"

#include "core/wire/codec.h"
#include "gtest/gtest.h"
#include "server/store/test_store.h"

namespace ranktap::ingest {
namespace {

constexpr char kJob[] = "0123456789ab";

class JournalFollowerTest : public testing::Test {
 protected:
  void SetUp() override { ASSERT_TRUE(MakePrivateFolder(folder_).ok()); }

  static std::string RecordOf(int64_t period, int ranks = 1, const char* id = kJob) {
    v1::Delivery delivery;
    delivery.set_version(kWireVersion);
    delivery.mutable_job()->set_id(id);
    delivery.mutable_job()->set_ranks(ranks);
    delivery.mutable_job()->set_period_ns(1000);
    v1::Window& window = *delivery.add_windows();
    window.set_first_period(period);
    window.set_last_period(period);
    window.add_nodes(1);
    return Framed(delivery.SerializeAsString());
  }

  void Write(const std::string& name, const std::string& records) const {
    ASSERT_TRUE(ReplaceFile(folder_ / name, kJournal.Header() + records).ok());
  }

  int64_t Periods() const {
    return store_
        ->Read([](store::Tables& tables) -> absl::StatusOr<int64_t> {
          return tables.GetJob(kJob).value().periods();
        })
        .value();
  }

  const fs::path folder_ = testing::TempDir() + RandomHex(8);
  const std::unique_ptr<store::Store> store_ = store::OpenTestStore();
  ConnectedAgents agents_;
  Committer committer_{*store_, agents_};
};

TEST_F(JournalFollowerTest, ATailThatReadsAsZerosForAWhileCostsNothing) {
  JournalFollower follower(folder_, committer_, {.owns_them = true});
  Write("a.journal", RecordOf(0) + std::string(RecordOf(1).size(), '\0'));
  for (int pass = 0; pass < 3; ++pass) follower.CatchUp();
  EXPECT_EQ(Periods(), 1);
  ASSERT_TRUE(fs::exists(folder_ / "a.journal"));
  Write("a.journal", RecordOf(0) + RecordOf(1));
  follower.CatchUp();
  EXPECT_EQ(Periods(), 2);
}

TEST_F(JournalFollowerTest, OnlyLastingDamageIsCalledDamageAndAllGoWithTheirJob) {
  JournalFollower follower(folder_, committer_, {.owns_them = true, .patience_with_damage = {}});
  Write("a.journal", RecordOf(0) + std::string(100, '\0'));
  follower.CatchUp();
  Write("b.journal", RecordOf(1, 2));
  Write("c.journal", RecordOf(2));
  Write("other.journal", RecordOf(0, 1, "ffffffffffff"));
  follower.CatchUp();
  EXPECT_TRUE(fs::exists(folder_ / "a.journal.damaged"));
  EXPECT_TRUE(fs::exists(folder_ / "b.journal.refused"));

  follower.Forget(kJob);
  EXPECT_EQ(std::vector<fs::path>(fs::directory_iterator(folder_), fs::directory_iterator()),
            std::vector{folder_ / "other.journal"});
}

}  // namespace
}  // namespace ranktap::ingest
