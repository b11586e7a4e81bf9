#include "server/gate.h"

#include "gtest/gtest.h"
#include "server/store/test_store.h"

namespace ranktap {
namespace {

class GateTest : public testing::Test {
 protected:
  GateTest() {
    v1::Token token;
    token.set_id("other");
    token.set_user("ada");
    EXPECT_TRUE(store_
                    ->Transact([&](store::Tables& tables) {
                      tables.registry().PutToken(Gate::HashOf("other"), token);
                      return absl::OkStatus();
                    })
                    .ok());
  }

  // How many passes one token gets before it is refused, which must not touch the other token.
  int Exhaust(Gate::Purpose purpose, bool holds_them) {
    std::vector<Gate::Pass> held;
    for (int count = 0;; ++count) {
      absl::StatusOr<Gate::Pass> pass = gate_.Admit("own", purpose, now_);
      if (pass.ok()) {
        if (holds_them) held.push_back(*std::move(pass));
        continue;
      }
      EXPECT_TRUE(absl::IsResourceExhausted(pass.status())) << pass.status();
      EXPECT_TRUE(gate_.Admit("other", purpose, now_).ok());
      return count;
    }
  }

  std::unique_ptr<store::Store> store_ = store::OpenTestStore();
  Gate gate_{"own", *store_};
  absl::Time now_;
};

TEST_F(GateTest, OpenCallsAndStreamsAreLimitedUntilTheyEnd) {
  for (int round = 0; round < 2; ++round) {
    EXPECT_EQ(Exhaust(Gate::kRead, true), 256);
    EXPECT_EQ(Exhaust(Gate::kSend, true), 20'000);
    EXPECT_EQ(gate_.streams(), 0);
  }
}

TEST_F(GateTest, AfterABurstCallsComeAtTheSteadyRate) {
  EXPECT_EQ(Exhaust(Gate::kRead, false), 10'000);
  now_ += absl::Seconds(1);
  EXPECT_EQ(Exhaust(Gate::kRead, false), 500);
}

}  // namespace
}  // namespace ranktap
