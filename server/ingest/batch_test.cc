#include "server/ingest/batch.h"

#include <csignal>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "server/diagnose/wait_states.h"
#include "server/store/test_store.h"

namespace ranktap::ingest {
namespace {

using testing::StartsWith;

constexpr char kHungJob[] = "0123456789ab";
constexpr int64_t kSecond = 1'000'000'000;

v1::Delivery Description() {
  v1::Delivery delivery;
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

std::string VerdictAfter(const std::vector<std::vector<v1::Delivery>>& batches) {
  const std::unique_ptr<store::Store> store = store::OpenTestStore();
  std::string verdict;
  for (const std::vector<v1::Delivery>& deliveries : batches) {
    const absl::Status status = store->Transact([&](store::Tables& tables) {
      Batch batch(tables);
      for (const v1::Delivery& delivery : deliveries) {
        const int delay = delivery.job().has_command_end() ? 30 : 0;
        Arrival arrival{kHungJob, delivery, absl::FromUnixSeconds(1'700'000'000 + delay)};
        EXPECT_EQ(batch.Add(arrival), absl::OkStatus());
      }
      batch.Finish();
      verdict = tables.GetJob(kHungJob).value().verdict();
      return absl::OkStatus();
    });
    EXPECT_EQ(status, absl::OkStatus());
  }
  return verdict;
}

// In each of the ways that the agents' journal and that of `ranktap run` can be read.
std::vector<std::string> VerdictsAfterWaitsOf(int64_t idle_ns) {
  const v1::Delivery waits = Waits(idle_ns);
  const v1::Delivery deaths = RanksThatAre(v1::Rank::DIED, 2);
  const v1::Delivery end = CommandEnd();
  return {VerdictAfter({{waits}, {end}}),         VerdictAfter({{end}, {waits}}),
          VerdictAfter({{waits, end}}),           VerdictAfter({{waits}, {deaths}, {end}}),
          VerdictAfter({{waits, deaths}, {end}}), VerdictAfter({{end}, {waits, deaths}})};
}

TEST(BatchTest, AHangIsFoundHoweverLateItsJournalIsRead) {
  EXPECT_THAT(VerdictsAfterWaitsOf(10 * kSecond),
              testing::Each(StartsWith("Aborted while stuck: ranks 0-1 have waited for each")));
}

TEST(BatchTest, AShortWaitBeforeTheEndIsNoHang) {
  EXPECT_THAT(VerdictsAfterWaitsOf(2 * kSecond), testing::Each(StartsWith("Aborted: ")));
}

}  // namespace
}  // namespace ranktap::ingest
