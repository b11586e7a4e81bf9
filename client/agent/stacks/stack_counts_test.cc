#include "client/agent/stacks/stack_counts.h"

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"

namespace ranktap::agent {
namespace {

TEST(StackCounts, StaysUnderItsCapAndKeepsEveryCount) {
  Frames frames;
  StackCounts counts;
  for (int i = 0; i < 10'000; ++i)
    counts.Add(i % 3, {{frames.Intern(Frame::Remark(absl::StrCat(i)))}}, 5);
  v1::Stacks stacks;
  counts.Encode(stacks);
  EXPECT_LE(stacks.stacks_size(), StackCounts::kMostStacks * 3 / 2 + 1);
  uint64_t time_ns = 0;
  for (const v1::Stacks::Stack& stack : stacks.stacks()) {
    for (uint64_t each : stack.time_ns()) time_ns += each;
  }
  EXPECT_EQ(time_ns, 50'000);
  EXPECT_EQ(stacks.caveats(0).ranks_size(), 3);
}

TEST(StackCounts, ForgetsARankWhole) {
  StackCounts counts;
  counts.Add(0, {{OtherFrame()}, "running"});
  counts.Add(1, {{OtherFrame()}, "stopped"});
  counts.Note(1, "why");
  counts.Forget(1);
  v1::Stacks stacks;
  counts.Encode(stacks);
  ASSERT_EQ(stacks.stacks_size(), 1);
  EXPECT_EQ(stacks.stacks(0).state(), "running");
  EXPECT_EQ(stacks.caveats_size(), 0);
}

}  // namespace
}  // namespace ranktap::agent
