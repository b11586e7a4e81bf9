#include "server/diagnose/pulse.h"

#include "gtest/gtest.h"

namespace ranktap::diagnose {
namespace {

// The busiest first, as LoopSites() gives them.
std::string Chosen(const std::vector<LoopSite>& sites, const std::string& wanted = "") {
  v1::Job job;
  job.set_pulse(wanted);
  return MainLoop(sites, job)->name;
}

const LoopSite kHalo = {1, "halo at a.c:12 f", 600, 50, false};
const LoopSite kNorm = {2, "norm at a.c:1 f", 100, 50, true};
const LoopSite kOutput = {3, "output", 1, 50, true};
const LoopSite kInput = {4, "input", 200, 3, true};

TEST(Pulse, AStepEndsInItsCollective) { EXPECT_EQ(Chosen({kHalo, kOutput, kNorm}), kNorm.name); }

TEST(Pulse, RareOutputIsNoStep) { EXPECT_EQ(Chosen({kHalo, kOutput}), kHalo.name); }

TEST(Pulse, SetUpIsNoStepHoweverLong) { EXPECT_EQ(Chosen({kInput, kHalo}), kHalo.name); }

TEST(Pulse, TheUsersChoiceWinsIfItExists) {
  EXPECT_EQ(Chosen({kHalo, kNorm}, " HALO "), kHalo.name);
  EXPECT_EQ(Chosen({kHalo, kNorm, kOutput}, "a.c:1"), kNorm.name);
  EXPECT_EQ(Chosen({kHalo, kNorm}, "nowhere"), kNorm.name);
}

}  // namespace
}  // namespace ranktap::diagnose
