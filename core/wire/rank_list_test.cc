#include "core/wire/rank_list.h"

#include "gtest/gtest.h"

namespace ranktap {
namespace {

TEST(RankList, ReadsWhatPeopleType) {
  for (const char* text :
       {"0-2,8", "0-2, 8", " 0 1 2 8\n", "[0-2,8]", "0 - 2,8,", "0..2,8", "8,0–2,1"}) {
    const RankList list = ParseRankList(text).value();
    std::string included;
    for (int rank = 0; rank < 10; ++rank)
      included += Includes(list, rank) ? std::to_string(rank) : "";
    EXPECT_EQ(included, "0128") << text;
  }
}

TEST(RankList, RefusesTheRest) {
  for (const char* text : {"", ",", "-1", "3-", "3-1", "1-2-3", "a", "1.5", "99999999999"})
    EXPECT_FALSE(ParseRankList(text).ok()) << text;
}

}  // namespace
}  // namespace ranktap
