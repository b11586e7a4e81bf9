// Plays the whole scorecard: `scorecard [RUNS [MOST_RANKS [FIRST_SEED]]]`, with so many runs of
// faults and as many healthy ones. It prints its figures as "what:value", and each miss on stderr.

#include <cstdio>
#include <cstdlib>

#include "tests/scorecard/score.h"

int main(int argc, char** argv) {
  using namespace ranktap::scorecard;
  const int runs = argc > 1 ? std::atoi(argv[1]) : 1000;
  const int most_ranks = argc > 2 ? std::atoi(argv[2]) : 10'000;
  uint64_t seed = argc > 3 ? std::atoi(argv[3]) : 1000;
  for (const bool are_faults : {true, false}) {
    const std::span<const Case> cases = are_faults ? Faults() : Habits();
    int found = 0;
    int on_time = 0;
    int false_findings = 0;
    int false_verdicts = 0;
    for (int run = 0; run < runs; ++run) {
      const Case& played = cases[run % cases.size()];
      const Mark mark = Score(played, ++seed, most_ranks);
      found += mark.is_found ? 1 : 0;
      on_time += mark.is_on_time ? 1 : 0;
      false_findings += mark.false_findings;
      false_verdicts += mark.false_verdicts;
      if (!mark.IsPerfect(played)) std::fputs(mark.story.c_str(), stderr);
    }
    const char* of = are_faults ? "faulty" : "healthy";
    if (are_faults) {
      std::printf("of %d faults, missed:%d\n", runs, runs - found);
      std::printf("  found, but with a wrong start or end:%d\n", found - on_time);
    }
    std::printf("false findings in %d %s runs:%d\n", runs, of, false_findings);
    std::printf("  verdicts that disagreed with the findings:%d\n", false_verdicts);
  }
}
