#include "server/auth/authorizer.h"

#include "gtest/gtest.h"
#include "server/store/test_store.h"

namespace ranktap {
namespace {

class AuthorizerTest : public testing::Test {
 protected:
  AuthorizerTest() {
    v1::Token token;
    token.set_id("other");
    token.set_user("ada");
    EXPECT_TRUE(store_
                    ->Transact([&](store::Tables& tables) {
                      tables.registry().PutToken(Authorizer::HashOf("other"), token);
                      return absl::OkStatus();
                    })
                    .ok());
  }

  // How many passes one token gets before it is refused, which must not touch the other token.
  int Exhaust(Authorizer::Purpose purpose, bool holds_them) {
    std::vector<Authorizer::Pass> held;
    for (int count = 0;; ++count) {
      absl::StatusOr<Authorizer::Pass> pass = authorizer_.Admit("own", purpose, now_);
      if (pass.ok()) {
        if (holds_them) held.push_back(*std::move(pass));
        continue;
      }
      EXPECT_TRUE(absl::IsResourceExhausted(pass.status())) << pass.status();
      EXPECT_TRUE(authorizer_.Admit("other", purpose, now_).ok());
      return count;
    }
  }

  std::unique_ptr<store::Store> store_ = store::OpenTestStore();
  Authorizer authorizer_{"own", *store_};
  absl::Time now_;
};

TEST_F(AuthorizerTest, OpenCallsAndStreamsAreLimitedUntilTheyEnd) {
  for (int round = 0; round < 2; ++round) {
    EXPECT_EQ(Exhaust(Authorizer::kRead, true), 256);
    EXPECT_EQ(Exhaust(Authorizer::kSend, true), 20'000);
    EXPECT_EQ(authorizer_.streams(), 0);
  }
}

TEST_F(AuthorizerTest, AfterABurstCallsComeAtTheSteadyRate) {
  EXPECT_EQ(Exhaust(Authorizer::kRead, false), 10'000);
  now_ += absl::Seconds(1);
  EXPECT_EQ(Exhaust(Authorizer::kRead, false), 500);
}

}  // namespace
}  // namespace ranktap
