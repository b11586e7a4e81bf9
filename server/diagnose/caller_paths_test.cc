#include "server/diagnose/caller_paths.h"

#include "absl/strings/str_split.h"
#include "gtest/gtest.h"

namespace ranktap::diagnose {
namespace {

// In `path`, "f:3" has a line, "f" only a name, and "?" nothing but an offset.
void AddStack(v1::Stacks& stacks, const std::string& path, int rank, uint64_t time) {
  v1::Stacks::Stack& stack = *stacks.add_stacks();
  for (const auto word : absl::StrSplit(path + " MPI_Wait", ' ')) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(word, ':');
    stack.add_frames(stacks.frames_size());
    v1::Frame& frame = *stacks.add_frames();
    frame.set_owner(word == "MPI_Wait" ? v1::Frame::MPI : v1::Frame::PROGRAM);
    frame.set_module("/lib/libs.so");
    word == "?" ? frame.set_offset(15) : frame.set_function(parts.first);
    if (parts.second.empty()) continue;
    frame.set_file("a.c");
    frame.set_line(std::stoi(parts.second));
  }
  stack.add_ranks(rank);
  stack.add_time_ns(time);
}

CallerPaths Known(std::initializer_list<std::pair<const char*, uint64_t>> callers) {
  v1::Stacks stacks;
  stacks.mutable_inspection()->set_kind(v1::Inspection::CALLERS);
  for (const auto& [path, time] : callers) AddStack(stacks, path, 0, time);
  CallerPaths paths;
  paths.Add(stacks);
  return paths;
}

// Of the first.
std::string CallerWhenStanding(CallerPaths paths, std::initializer_list<const char*> stacks) {
  v1::Heartbeat heartbeat;
  for (const char* path : stacks) {
    AddStack(*heartbeat.mutable_stacks(), path, heartbeat.standings_size(), 0);
    v1::Standing& standing = *heartbeat.add_standings();
    standing.set_rank(heartbeat.standings_size() - 1);
    standing.mutable_place()->set_function("MPI_Wait");
  }
  paths.Add(heartbeat.stacks());
  paths.NameCallers(heartbeat);
  return heartbeat.standings(0).place().caller();
}

TEST(CallerPaths, ASiteWithOneUseNeedsNoCaller) {
  EXPECT_EQ(CallerWhenStanding(Known({{"main:1 step:2", 9}}), {"main:1 step:2"}), "");
}

TEST(CallerPaths, AUseGoesByTheCallerThatNoOtherMainUseHas) {
  const CallerPaths known = Known({{"main:1 read:9 sum:7", 30},
                                   {"main:2 run:3 p:5 sum:7", 40},
                                   {"main:2 run:4 u:6 sum:7", 30},
                                   {"main:2 run:3 p:8 sum:7", 1}});
  EXPECT_EQ(CallerWhenStanding(known, {"main:2 run:3 p:5 sum:7"}),
            "a.c:3 run > p, through a.c:7 sum");
  EXPECT_EQ(known.WhereLonger("MPI_Wait", 0, 1), "a.c:3 run > p, through a.c:7 sum");
}

TEST(CallerPaths, RanksThatStandInOneWrapperAreToldApart) {
  EXPECT_EQ(CallerWhenStanding({}, {"main:1 sum:7", "main:2 sum:7"}),
            "a.c:1 main, through a.c:7 sum");
}

TEST(CallerPaths, ALibrarysSiteIsLedByTheUsersLine) {
  EXPECT_EQ(CallerWhenStanding({}, {"main:1 solve norm ?"}),
            "a.c:1 main > solve, through libs.so+0xf");
}

TEST(CallerPaths, AStrippedSiteTakesANameOnlyIfItsPathsAgree) {
  EXPECT_EQ(Known({{"a norm ?", 1}, {"b norm ?", 1}}).NameAbove("libs.so.3", 16), "norm");
  EXPECT_EQ(Known({{"a norm ?", 1}, {"a dot ?", 1}}).NameAbove("libs.so.3", 16), "");
}

}  // namespace
}  // namespace ranktap::diagnose
