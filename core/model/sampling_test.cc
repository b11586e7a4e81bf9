#include "core/model/sampling.h"

#include "gtest/gtest.h"

namespace ranktap {
namespace {

TEST(Sampling, AFewSamplesStandForAllCallsAndMissNoPhase) {
  uint64_t calls = 0;
  uint64_t odd_calls = 0;
  int samples = 0;
  for (uint64_t number = NextSample(1); number < 1 << 30; number = NextSample(number + 1)) {
    ASSERT_EQ(NextSample(number), number);
    calls += SampleWeight(number);
    odd_calls += number % 2 * SampleWeight(number);
    ++samples;
  }
  EXPECT_EQ(calls, (1 << 30) - 1);
  EXPECT_NEAR(static_cast<double>(odd_calls) / static_cast<double>(calls), 0.5, 0.08);
  EXPECT_LT(samples, 4000);
}

}  // namespace
}  // namespace ranktap
