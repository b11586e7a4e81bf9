#include "server/diagnose/phases.h"

#include <random>

#include "gmock/gmock.h"

namespace ranktap::diagnose {
namespace {

using testing::ElementsAre;

std::vector<size_t> EndsOf(size_t steps, auto value) {
  Signal signal;
  for (size_t i = 0; i < steps; ++i) signal.push_back(value(i));
  std::vector<size_t> ends;
  for (const Phase& phase : PhasesOf({&signal, 1}, std::vector<double>(steps, 1)))
    ends.push_back(phase.end);
  return ends;
}

TEST(Phases, AStretchThatStandsOutOfTheNoiseHasItsOwn) {
  std::mt19937 random(1);
  std::normal_distribution noise(0.0, 0.03);
  EXPECT_THAT(EndsOf(100, [&](size_t i) { return (i >= 15 && i < 30 ? 0.3 : 0) + noise(random); }),
              ElementsAre(15, 30, 100));
}

TEST(Phases, NeitherNoiseNorABeatMakesAny) {
  std::mt19937 random(2);
  EXPECT_THAT(EndsOf(100, [&](size_t) { return random() % 2; }), ElementsAre(100));
  EXPECT_THAT(EndsOf(100, [](size_t i) { return i % 3 == 0 ? 1 : 0; }), ElementsAre(100));
  EXPECT_THAT(EndsOf(0, [](size_t) { return 0; }), ElementsAre());
}

TEST(Phases, OfTooManyChangesTheGreatestAreKept) {
  const std::vector<size_t> ends =
      EndsOf(400, [](size_t i) { return (i / 10 % 2 == 0 ? 0 : 0.3) + (i >= 200 ? 1 : 0); });
  EXPECT_LE(ends.size(), 24);
  EXPECT_THAT(ends, testing::Contains(200));
}

}  // namespace
}  // namespace ranktap::diagnose
