#include "core/text/units.h"

#include "gtest/gtest.h"

namespace ranktap {
namespace {

TEST(ParseDuration, ReadsWhatPeopleType) {
  for (const char* text : {" 500MS", "0.5s", "0.5", ".5", "500 ms", "0.5 sec\r\n"}) {
    EXPECT_EQ(ParseDuration(text).value_or(absl::ZeroDuration()), absl::Milliseconds(500)) << text;
  }
  for (const char* text :
       {"90", "1m30s", "1:30", "00:01:30", "1.5 min", "1.5mins", "0.025 hrs", "0-00:01:30"}) {
    EXPECT_EQ(ParseDuration(text).value_or(absl::ZeroDuration()), absl::Seconds(90)) << text;
  }
}

TEST(ParseDuration, RefusesTheRest) {
  for (const char* text :
       {"", "-1s", "inf", "nan", "1:2:3:4", "5 parsecs", "0,5", "-1:00:00", "1--1:00:00"}) {
    EXPECT_FALSE(ParseDuration(text).ok()) << text;
  }
  EXPECT_EQ(ParseDuration("fast").status().message(), "\"fast\" is not a duration; try 500ms");
}

TEST(ParseDuration, ReadsSlurmsDays) {
  EXPECT_EQ(ParseDuration("2-12:00:00").value(), absl::Hours(60));
}

TEST(ParseSize, TellsThousandsFrom1024s) {
  EXPECT_EQ(ParseSize("2G"), 2'000'000'000);
  EXPECT_EQ(ParseSize("2 kib"), 2048);
  EXPECT_EQ(ParseSize("5m"), std::nullopt);
}

}  // namespace
}  // namespace ranktap
