#include "server/ingest/examiner.h"

#include <fcntl.h>

#include <csignal>
#include <vector>

#include "absl/time/clock.h"
#include "core/os/clock.h"
#include "core/os/descriptor.h"
#include "core/wire/codec.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "server/diagnose/examine.h"
#include "server/diagnose/wait_states.h"
#include "server/ingest/import.h"
#include "server/ingest/journal_follower.h"
#include "server/store/test_store.h"

namespace ranktap::ingest {
namespace {

using testing::StartsWith;

constexpr char kHungJob[] = "0123456789ab";
constexpr int64_t kSecond = 1'000'000'000;

v1::Delivery Description() {
  v1::Delivery delivery;
  delivery.set_version(kWireVersion);
  *delivery.mutable_send_time() = ToProto(absl::Now());
  v1::Job& job = *delivery.mutable_job();
  job.set_id(kHungJob);
  job.set_ranks(2);
  job.set_period_ns(kSecond);
  job.set_stall_after_ns(5 * kSecond);
  return delivery;
}

v1::Delivery RanksThatAre(v1::Rank::State state, int revision) {
  v1::Delivery delivery = Description();
  v1::Heartbeat& heartbeat = *delivery.add_heartbeats();
  heartbeat.set_node(1);
  heartbeat.set_name("n1");
  for (int number : {0, 1}) {
    v1::Snapshot& snapshot = *delivery.add_snapshots();
    snapshot.set_revision(revision);
    v1::Rank& rank = *snapshot.mutable_rank();
    rank.set_rank(number);
    rank.set_node("n1");
    rank.set_state(state);
    rank.set_read_ns(20 * kSecond);
    if (state == v1::Rank::DIED) rank.set_signal(SIGTERM);
  }
  return delivery;
}

// Each has waited so long to receive from the other.
v1::Delivery Waits(int64_t idle_ns) {
  v1::Delivery delivery = RanksThatAre(v1::Rank::RUNNING, 1);
  for (int rank : {0, 1}) {
    v1::Standing& standing = *delivery.mutable_heartbeats(0)->add_standings();
    standing.set_rank(rank);
    standing.set_activity(v1::Standing::BLOCKED);
    standing.set_idle_ns(idle_ns);
    standing.set_io_idle_ns(idle_ns);
    v1::Standing::Wait& wait = *standing.add_waits();
    wait.set_kind(v1::Standing::Wait::RECEIVE);
    wait.set_communicator(diagnose::kWorld);
    wait.set_peer(1 - rank);
  }
  return delivery;
}

v1::Delivery CommandEnd() {
  v1::Delivery delivery = Description();
  delivery.mutable_job()->mutable_command_end()->set_exit_ns(21 * kSecond);
  return delivery;
}

using Deliveries = std::vector<v1::Delivery>;

class Collector {
 public:
  void Commit(const v1::Delivery& delivery) {
    EXPECT_EQ(committer_.Commit({{kHungJob, delivery, absl::Now()}}), absl::OkStatus());
  }

  void Follow(const Deliveries& journal) {
    const fs::path path = Write(journal);
    EXPECT_TRUE(JournalFollower(path.parent_path(), committer_, {.owns_them = false}).CatchUp());
    committer_.examiner().CatchUp();
  }

  void Import(const Deliveries& journal) {
    const Descriptor file(open(Write(journal).c_str(), O_RDONLY));
    EXPECT_EQ(ingest::Import(*store_, *file, "journal").status(), absl::OkStatus());
  }

  v1::Job Job() {
    committer_.examiner().CatchUp();
    return JobIn(*store_);
  }

  static v1::Job JobIn(store::Store& store) {
    return store
        .Read([](store::Tables& tables) -> absl::StatusOr<v1::Job> {
          return tables.GetJob(kHungJob).value();
        })
        .value();
  }

 private:
  static fs::path Write(const Deliveries& journal) {
    const fs::path folder = testing::TempDir() + RandomHex(8);
    fs::path path = folder / absl::StrCat("a", kJournalExtension);
    std::string bytes = kJournal.Header();
    for (const v1::Delivery& delivery : journal) bytes += Framed(delivery.SerializeAsString());
    EXPECT_TRUE(MakePrivateFolder(folder).ok() && ReplaceFile(path, bytes).ok());
    return path;
  }

  const std::unique_ptr<store::Store> store_ = store::OpenTestStore();
  ConnectedAgents agents_;
  Committer committer_{*store_, agents_};
};

// In each of the ways that the agents' journal and that of `ranktap run` can be read.
std::vector<std::string> VerdictsAfterWaitsOf(int64_t idle_ns) {
  const v1::Delivery waits = Waits(idle_ns);
  const v1::Delivery deaths = RanksThatAre(v1::Rank::DIED, 2);
  const v1::Delivery end = CommandEnd();
  const std::vector<std::vector<Deliveries>> orders = {
      {{waits}, {end}},           {{end}, {waits}},         {{waits, end}},
      {{waits}, {deaths}, {end}}, {{waits, deaths}, {end}}, {{end}, {waits, deaths}}};
  std::vector<std::string> verdicts;
  for (const auto read : {&Collector::Follow, &Collector::Import}) {
    for (const std::vector<Deliveries>& journals : orders) {
      Collector collector;
      for (const Deliveries& journal : journals) (collector.*read)(journal);
      verdicts.push_back(collector.Job().verdict());
    }
  }
  return verdicts;
}

TEST(Examiner, FindsAHangHoweverLateItsJournalIsRead) {
  EXPECT_THAT(VerdictsAfterWaitsOf(10 * kSecond),
              testing::Each(StartsWith("Aborted while stuck: ranks 0-1 have waited for each")));
}

TEST(Examiner, TakesAShortWaitBeforeTheEndForNoHang) {
  EXPECT_THAT(VerdictsAfterWaitsOf(2 * kSecond), testing::Each(StartsWith("Aborted: ")));
}

TEST(Examiner, ShowsAnEndingAfterCatchUpWhateverTheJobsSize) {
  for (int ranks : {2, Examiner::kFewRanks + 1}) {
    Collector collector;
    for (int revision = 1; revision <= 20; ++revision) {
      v1::Delivery delivery =
          RanksThatAre(revision < 20 ? v1::Rank::RUNNING : v1::Rank::DIED, revision);
      delivery.mutable_job()->set_ranks(ranks);
      collector.Commit(delivery);
    }
    EXPECT_EQ(collector.Job().state(), v1::Job::ABORTED) << ranks;
  }
}

TEST(Examiner, TakesUpAJobThatAnEarlierCollectorLeft) {
  const std::unique_ptr<store::Store> store = store::OpenTestStore();
  const absl::Status status = store->Transact([](store::Tables& tables) {
    Batch batch(tables);
    Arrival arrival{kHungJob, RanksThatAre(v1::Rank::FINISHED, 1), absl::Now()};
    EXPECT_EQ(batch.Add(arrival), absl::OkStatus());
    EXPECT_EQ(batch.Finish().size(), 1);
    return absl::OkStatus();
  });
  ASSERT_EQ(status, absl::OkStatus());
  EXPECT_EQ(Collector::JobIn(*store).state(), v1::Job::RUNNING);
  ConnectedAgents agents;
  Examiner(*store, agents).CatchUp();
  EXPECT_EQ(Collector::JobIn(*store).state(), v1::Job::FINISHED);
}

TEST(Examiner, KeepsWhatWasCommittedWhileItWorked) {
  diagnose::Examination found;
  found.job_before.set_id(kHungJob);
  found.job_before.set_is_suspended(true);
  found.job_before.set_periods(1);
  found.job = found.job_before;
  found.job.set_is_suspended(false);
  found.job.set_verdict("new");
  v1::Job current = found.job_before;
  current.set_periods(2);
  const absl::Status status = store::OpenTestStore()->Transact([&](store::Tables& tables) {
    found.Keep(tables, current);
    return absl::OkStatus();
  });
  EXPECT_EQ(status, absl::OkStatus());
  EXPECT_EQ(current.periods(), 2);
  EXPECT_EQ(current.verdict(), "new");
  EXPECT_FALSE(current.is_suspended());
}

}  // namespace
}  // namespace ranktap::ingest
