#include "server/daemon/lease.h"

#include <atomic>
#include <thread>

#include "gtest/gtest.h"

namespace ranktap {
namespace {

class LeaseTest : public testing::Test {
 protected:
  void HoldElsewhere(std::chrono::seconds age) const {
    ASSERT_TRUE(MakePrivateFolder(home_.leases()).ok());
    ASSERT_TRUE(ReplaceFile(home_.leases() / "7", "login2").ok());
    fs::last_write_time(home_.leases() / "7", fs::file_time_type::clock::now() - age);
  }

  const Home home_{testing::TempDir() + RandomHex(8)};
};

TEST_F(LeaseTest, OnItsOwnHostItEndsWithItsHolder) {
  {
    const absl::StatusOr<Lease> first = Lease::Take(home_);
    EXPECT_EQ(Lease::Holder(home_).value().host, HostName());
    EXPECT_EQ(Lease::Holder(home_).value().pid, getpid());
    EXPECT_TRUE(absl::IsAlreadyExists(Lease::Take(home_).status()));
  }
  EXPECT_FALSE(Lease::Holder(home_));
  EXPECT_TRUE(Lease::Take(home_).ok());
}

TEST_F(LeaseTest, AnotherHostKeepsItWhileItRenews) {
  HoldElsewhere(std::chrono::seconds(0));
  EXPECT_EQ(Lease::Holder(home_).value().Where(), "on login2");
  EXPECT_TRUE(absl::IsAlreadyExists(Lease::Take(home_).status()));
  HoldElsewhere(std::chrono::seconds(60));
  EXPECT_TRUE(Lease::Take(home_).ok());
}

TEST_F(LeaseTest, AHolderLearnsThatItWasReplaced) {
  const Lease lease = Lease::Take(home_).value();
  EXPECT_TRUE(lease.Renew());
  HoldElsewhere(std::chrono::seconds(0));
  EXPECT_FALSE(lease.Renew());
}

TEST_F(LeaseTest, OneOfManyContendersWins) {
  std::vector<absl::StatusOr<Lease>> outcomes(16);
  std::vector<std::thread> threads;
  threads.reserve(outcomes.size());
  for (auto& outcome : outcomes) threads.emplace_back([&] { outcome = Lease::Take(home_); });
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(std::count_if(outcomes.begin(), outcomes.end(),
                          [](const auto& outcome) { return outcome.ok(); }),
            1);
}

}  // namespace
}  // namespace ranktap
