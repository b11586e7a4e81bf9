// Real reducers in random trees, and the real store, joined by a network that drops, doubles,
// delays and reorders.

#include <functional>
#include <map>
#include <random>

#include "client/agent/reducer.h"
#include "client/segment/mail.h"
#include "core/wire/codec.h"
#include "gtest/gtest.h"
#include "server/ingest/batch.h"
#include "server/store/history.h"
#include "server/store/store.h"

namespace ranktap {
namespace {

constexpr int kTicksPerPeriod = 16;
constexpr int kPeriods = 12;
constexpr Key kRegion = {42};

class Simulation {
 public:
  Simulation(int seed, int nodes, double unreliability)
      : random_(seed), unreliability_(unreliability) {
    for (int node = 0; node < nodes; ++node)
      reducers_.emplace_back(node, nodes, absl::Seconds(kTicksPerPeriod));
  }

  void Run() {
    for (; tick_ < (kPeriods + 8) * kTicksPerPeriod || !events_.empty(); ++tick_) {
      while (!events_.empty() && events_.begin()->first <= tick_)
        events_.extract(events_.begin()).mapped()();
      for (int node = 0; node < std::ssize(reducers_); ++node) Step(node);
    }
  }

  // What the store holds of the whole run.
  Window Stored(v1::Job& job) {
    Window window;
    EXPECT_TRUE(store_
                    ->Transact([&](store::Tables& tables) {
                      job = tables.GetJob("job").value();
                      for (const store::Step& step :
                           store::Overview(tables, job, store::Detail::ByRank()))
                        window.Merge(step.window);
                      return absl::OkStatus();
                    })
                    .ok());
    return window;
  }

  Window& plain_sum() { return plain_sum_; }

 private:
  absl::Time now() const { return absl::FromUnixSeconds(tick_); }
  bool Happens() { return std::bernoulli_distribution(unreliability_)(random_); }

  // The way straight to the collector may double and delay too, but an outbox makes up for a loss.
  void Transmit(bool may_drop, const std::function<void()>& arrive) {
    for (int copies = may_drop && Happens() ? 0 : Happens() ? 2 : 1; copies > 0; --copies) {
      events_.emplace(tick_ + 1 + (Happens() ? random_() % (4 * kTicksPerPeriod) : 0), arrive);
    }
  }

  void Step(int node) {
    agent::Reducer& reducer = reducers_[node];
    const int period = tick_ / kTicksPerPeriod;
    if (tick_ % kTicksPerPeriod == node % 3 && period < kPeriods) {
      Window own{period, period, {static_cast<uint64_t>(node)}};
      Figures& figures = own.vitals[{0, node}];
      figures.Set(kTime, random_() % 1000);
      own.rows[kRegion] = Spreads::Of(node, figures);
      plain_sum_.Merge(own);
      reducer.Offer(own, now());
    }
    const agent::Reducer::Output output = reducer.Advance(now());
    for (const Window& window : output.straight)
      Transmit(false, [this, window] { Collect(window, false); });
    for (const Window& window : output.up) {
      Transmit(true, [this, node, window] {
        node == 0 ? Collect(window, true)
                  : reducers_[(node - 1) / segment::kFanIn].Receive(window, now());
      });
    }
  }

  void Collect(const Window& window, bool by_tree) {
    ingest::Arrival arrival{"job", {}, now()};
    arrival.delivery.mutable_job()->set_id("job");
    arrival.delivery.mutable_job()->set_ranks(static_cast<int>(reducers_.size()));
    (*arrival.delivery.add_windows() = window.Encode()).set_by_tree(by_tree);
    ASSERT_TRUE(store_
                    ->Transact([&](store::Tables& tables) {
                      ingest::Batch batch(tables);
                      absl::Status status = batch.Add(arrival);
                      batch.Finish();
                      return status;
                    })
                    .ok());
    if (arrival.delivery.windows().empty()) return;
    for (uint64_t node : window.nodes)
      Transmit(true,
               [this, node, period = window.last_period] { reducers_[node].Counted(period); });
  }

  std::mt19937 random_;
  const double unreliability_;
  int tick_ = 0;
  std::multimap<int64_t, std::function<void()>> events_;
  std::vector<agent::Reducer> reducers_;
  std::unique_ptr<store::Store> store_ = store::Store::Open(":memory:").value();
  Window plain_sum_;
};

v1::Job RunAndCheck(int seed, int nodes, double unreliability) {
  Simulation simulation(seed, nodes, unreliability);
  simulation.Run();
  v1::Job job;
  Window stored = simulation.Stored(job);
  EXPECT_EQ(stored.rows[kRegion], simulation.plain_sum().rows[kRegion]);
  for (const auto& [key, figures] : simulation.plain_sum().vitals.rows())
    EXPECT_EQ(stored.vitals[key], figures);
  EXPECT_EQ(job.windows_by_tree() + job.windows_straight(), nodes * kPeriods);
  return job;
}

TEST(ExactlyOnce, ASoundTreeCarriesEverything) {
  for (int nodes : {2, 9, 10, 100})
    EXPECT_EQ(RunAndCheck(0, nodes, 0).windows_straight(), 0) << nodes;
}

TEST(ExactlyOnce, TotalsEqualAPlainSumWhateverTheNetworkDoes) {
  int64_t by_tree = 0;
  int64_t straight = 0;
  for (int seed = 1; seed <= 40; ++seed) {
    SCOPED_TRACE(seed);
    const v1::Job job = RunAndCheck(seed, 2 + seed * 37 % 90, 0.02 * (seed % 20));
    by_tree += job.windows_by_tree();
    straight += job.windows_straight();
  }
  EXPECT_GT(by_tree, 1000);
  EXPECT_GT(straight, 1000);
}

TEST(Tree, TheRootOfAMillionRanksPassesOnSmallWindows) {
  constexpr int kRanksInMail = 5000;
  agent::Reducer root(0, 8000, absl::Seconds(1));
  size_t passed = 0;
  for (int mail = 0; mail < 20; ++mail) {
    Window window{0, 0, {mail + 2U}};
    for (int rank = 0; rank < kRanksInMail; ++rank)
      window.vitals[{0, mail * kRanksInMail + rank}].Set(kTime, 1);
    root.Receive(window, absl::UnixEpoch());
    for (const Window& up : root.Advance(absl::UnixEpoch()).up) {
      EXPECT_LT(up.vitals.rows().size(), agent::Reducer::kEnoughRanks + kRanksInMail);
      passed += up.vitals.rows().size();
    }
  }
  EXPECT_EQ(passed, 20 * kRanksInMail);
}

}  // namespace
}  // namespace ranktap
