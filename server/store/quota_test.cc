#include "server/store/quota.h"

#include "absl/strings/str_join.h"
#include "core/os/clock.h"
#include "gtest/gtest.h"
#include "server/store/history.h"
#include "server/store/test_store.h"

namespace ranktap::store {
namespace {

constexpr absl::Time kNow = absl::FromUnixSeconds(1'000'000'000);

class Quota : public testing::Test {
 protected:
  // It began and was last heard so many days ago.
  void Add(const std::string& id, double days, v1::Job::State state = v1::Job::FINISHED,
           bool is_pinned = false) {
    v1::Job job;
    job.set_id(id);
    job.set_ranks(64);
    job.set_state(state);
    job.set_periods(400);
    job.set_steps_kept(kMostStepsKept);
    *job.mutable_start_time() = *job.mutable_update_time() = ToProto(kNow - days * absl::Hours(24));
    if (is_pinned) (*job.mutable_labels())[kPinned] = "yes";
    std::map<int64_t, Slice> slices;
    for (int period = 0; period < job.periods(); ++period) {
      Window window{period, period, {1}};
      for (int rank = 0; rank < job.ranks(); ++rank) window.vitals[{0, rank}].Set(kTime, 1'000'000);
      slices[period].Add(window.Encode());
    }
    const absl::Status status = store_->Transact([&](Tables& tables) {
      AddToHistory(tables, job, slices);
      tables.PutJob(job);
      return absl::OkStatus();
    });
    ASSERT_TRUE(status.ok()) << status;
  }

  // "coarsened / removed / too old".
  std::string PruneTo(const Keep& keep, absl::Duration uptime = absl::Hours(1)) {
    Pruning done;
    EXPECT_TRUE(Prune(*store_, keep, kNow - uptime, kNow, done).ok());
    bytes_ = done.bytes;
    const auto ids = [](const std::vector<Pruning::Job>& jobs) {
      return absl::StrJoin(jobs, "", [](std::string* text, const auto& job) { *text += job.id; });
    };
    return absl::StrCat(ids(done.coarsened), "/", ids(done.removed), "/", ids(done.too_old));
  }

  uint64_t TimeOf(const std::string& id) {
    uint64_t time = 0;
    const absl::Status status = store_->Read([&](Tables& tables) {
      for (const Step& step : Overview(tables, tables.GetJob(id).value(), Detail::Summed()))
        time += step.window.Total()[kTime];
      return absl::OkStatus();
    });
    return status.ok() ? time : 0;
  }

  std::unique_ptr<Store> store_ = OpenTestStore();
  uint64_t bytes_ = 0;
};

TEST_F(Quota, CoarsensTheOldestFirstAndKeepsItsTotals) {
  for (const char* id : {"a", "b", "c"}) Add(id, 'z' - *id);
  EXPECT_EQ(PruneTo({}), "//");
  EXPECT_EQ(PruneTo({.bytes = bytes_}), "//");
  const uint64_t limit = bytes_ - 1;
  EXPECT_EQ(PruneTo({.bytes = limit}), "a//");
  EXPECT_LT(bytes_, limit);
  EXPECT_EQ(TimeOf("a"), uint64_t{400} * 64 * 1'000'000);
}

TEST_F(Quota, SparesThePinnedTheRunningAndTheNewest) {
  Add("p", 9, v1::Job::FINISHED, true);
  Add("l", 8, v1::Job::RUNNING);  // Lost long ago.
  Add("a", 7);
  Add("r", 0.5, v1::Job::RUNNING);
  Add("n", 0.1);
  EXPECT_EQ(PruneTo({.bytes = 1}), "larn/la/");
  EXPECT_EQ(PruneTo({.bytes = 1}), "//");
  for (const char* id : {"p", "r", "n"}) EXPECT_EQ(TimeOf(id), uint64_t{400} * 64 * 1'000'000);
}

TEST_F(Quota, ASupersededStartIsNotTheNewest) {
  Add("n", 0.2);
  Add("s", 0.1);
  const absl::Status status = store_->Transact([](Tables& tables) {
    v1::Job start = tables.GetJob("s").value();
    start.set_is_superseded(true);
    tables.PutJob(start);
    return absl::OkStatus();
  });
  ASSERT_TRUE(status.ok()) << status;
  EXPECT_EQ(PruneTo({.bytes = 1}), "sn/s/");
}

TEST_F(Quota, AfterAnOutageNoJobIsTakenForLost) {
  Add("l", 8, v1::Job::RUNNING);
  EXPECT_EQ(PruneTo({.age = absl::Hours(1)}, absl::Minutes(1)), "//");
  EXPECT_EQ(PruneTo({.age = absl::Hours(1)}), "//l");
}

TEST_F(Quota, RemovesWhatEndedTooLongAgo) {
  Add("p", 9, v1::Job::FINISHED, true);
  Add("a", 8);
  Add("r", 0.9, v1::Job::RUNNING);
  Add("b", 0.4);
  EXPECT_EQ(PruneTo({.age = absl::Hours(12)}), "//a");
}

}  // namespace
}  // namespace ranktap::store
