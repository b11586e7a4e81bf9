#include "core/text/text_table.h"

#include "gtest/gtest.h"

namespace ranktap {
namespace {

TEST(TextTable, AlignsByCharactersAndDisarmsControls) {
  TextTable table({"name", ">time"});
  table.Add({"größe", "1 µs"});
  table.Add({"a\x1b", "10.0 s"});
  EXPECT_EQ(table.Render(), "name     time\ngröße    1 µs\na\\x1b  10.0 s\n");
}

TEST(TextTable, ALongNameGivesWayAndKeepsBothEnds) {
  TextTable table({"name", ">n"});
  table.Add({"a" + std::string(300, '-') + "z", "123"});
  EXPECT_TRUE(table.Render().ends_with("\na" + std::string(46, '-') + "…" + std::string(46, '-') +
                                       "z  123\n"));
}

TEST(Wrap, HangsUnderTheLead) {
  const std::string word(60, 'w');
  EXPECT_EQ(Wrap("x: ", word + " b " + word), "x: " + word + " b\n   " + word + "\n");
}

}  // namespace
}  // namespace ranktap
