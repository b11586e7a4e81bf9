// With a file system that, like NFS, takes every write and reports its failure later.

#include "core/delivery/spill.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace {

bool close_fails = false;
bool fsync_fails = false;

}  // namespace

extern "C" int close(int file) {
  const bool fails = close_fails && (fcntl(file, F_GETFL) & O_ACCMODE) == O_WRONLY;
  const auto result = static_cast<int>(syscall(SYS_close, file));
  if (fails) errno = EDQUOT;
  return fails ? -1 : result;
}

extern "C" int fsync(int /*file*/) {
  if (fsync_fails) errno = EDQUOT;
  return fsync_fails ? -1 : 0;
}

namespace ranktap {
namespace {

using ::testing::HasSubstr;

class SpillTest : public testing::Test {
 protected:
  void TearDown() override { close_fails = fsync_fails = false; }

  absl::Status SpillSnapshot(size_t bytes = 0) {
    v1::Delivery delivery;
    delivery.add_snapshots()->mutable_rank()->set_node(std::string(bytes, 'n'));
    outbox_.Put(delivery);
    return spill_.CatchUp(outbox_);
  }

  std::vector<fs::path> Journals() const {
    return {fs::directory_iterator(folder_), fs::directory_iterator()};
  }

  const fs::path folder_ = testing::TempDir() + RandomHex(8);
  Outbox outbox_;
  Spill spill_{folder_, "run"};
};

TEST_F(SpillTest, WhatFailsAtCloseIsNotTakenForSaved) {
  ASSERT_TRUE(SpillSnapshot().ok());
  const std::vector<fs::path> before = Journals();
  close_fails = true;
  EXPECT_THAT(SpillSnapshot().ToString(), HasSubstr("quota"));
  EXPECT_LT(spill_.sequence(), outbox_.newest());
  EXPECT_EQ(Journals(), before);

  close_fails = false;
  EXPECT_TRUE(spill_.CatchUp(outbox_).ok());
  EXPECT_EQ(spill_.sequence(), outbox_.newest());
}

TEST_F(SpillTest, AJournalGoesOnlyOnceItsSuccessorIsOnDisk) {
  ASSERT_TRUE(SpillSnapshot().ok() && SpillSnapshot(9 << 20).ok());
  const std::vector<fs::path> before = Journals();
  fsync_fails = true;
  EXPECT_FALSE(SpillSnapshot().ok());
  EXPECT_EQ(Journals(), before);

  fsync_fails = false;
  EXPECT_TRUE(SpillSnapshot().ok());
  ASSERT_EQ(Journals().size(), 1);
  EXPECT_NE(Journals(), before);
}

}  // namespace
}  // namespace ranktap
