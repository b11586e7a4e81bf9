#include "core/wire/merger.h"

#include <random>

#include "gtest/gtest.h"

namespace ranktap {
namespace {

// Of each rule, with many ties, and rows and metrics that some ranks lack.
Profile RandomProfile(std::mt19937& random) {
  Profile profile;
  for (int count = static_cast<int>(random() % 8); count > 0; --count) {
    Figures& row = profile[{1 + random() % 4, static_cast<int64_t>(random() % 2)}];
    for (Metric metric : {kCalls, kTime, kPeakRss, kShortestCall, kValue}) {
      const double number = static_cast<double>(random() % 4) - (IsReal(metric) ? 2 : 0);
      if (random() % 3 == 0) row.SetNumber(metric, number);
    }
  }
  return profile;
}

TEST(Merger, GivesWhatMergingRowByRowDoes) {
  std::mt19937 random(25);
  for (int round = 0; round < 300; ++round) {
    Summary expected;
    Merger whole;
    for (int group = 3; group-- > 0;) {
      Merger part;
      for (int rank = group; rank < 12; rank += 3) {
        const Profile profile = RandomProfile(random);
        part.Add(rank, Encode(profile), [](uint64_t path) { return path != 4; });
        for (const auto& [key, figures] : profile.rows()) {
          if (key.path != 4) expected[key].Add(rank, figures);
        }
      }
      whole.Add(part.Encode());
    }
    Summary merged = whole.Decode();
    ASSERT_EQ(merged.rows().size(), expected.rows().size());
    for (const auto& [key, spreads] : expected.rows()) ASSERT_EQ(merged[key], spreads) << round;
  }
}

}  // namespace
}  // namespace ranktap
