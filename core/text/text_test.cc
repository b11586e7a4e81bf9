#include "core/text/text.h"

#include "gtest/gtest.h"

namespace ranktap {
namespace {

TEST(ValidUtf8, LeavesValidTextAlone) { EXPECT_EQ(ValidUtf8("größe\n\\x"), "größe\n\\x"); }

TEST(ValidUtf8, KeepsDistinctInputsDistinct) {
  EXPECT_EQ(ValidUtf8("a\xff\xfe"), "a\uFFFDff\uFFFDfe");
  EXPECT_NE(ValidUtf8("\uFFFDff"), ValidUtf8("\xff"));
}

TEST(ValidUtf8, RefusesOverlongFormsSurrogatesAndCutCharacters) {
  EXPECT_EQ(ValidUtf8("\xc0\x80"), "\uFFFDc0\uFFFD80");
  EXPECT_EQ(ValidUtf8("\xe0\x80\x80"), "\uFFFDe0\uFFFD80\uFFFD80");
  EXPECT_EQ(ValidUtf8("\xed\xa0\x80"), "\uFFFDed\uFFFDa0\uFFFD80");
  EXPECT_EQ(ValidUtf8("\xf4\x90\x80\x80"), "\uFFFDf4\uFFFD90\uFFFD80\uFFFD80");
  EXPECT_EQ(ValidUtf8("\U0001F600\xe2\x82"), "\U0001F600\uFFFDe2\uFFFD82");
}

TEST(Printable, DisarmsTerminalControls) {
  EXPECT_EQ(Printable("a\x1b[2J\n\u009b µ"), "a\\x1b[2J\\n\\x9b µ");
}

TEST(ShellLine, QuotesOnlyWhatNeedsIt) {
  EXPECT_EQ(ShellLine({"sh", "-c", "echo 'a b'", ""}), R"(sh -c 'echo '\''a b'\''' '')");
}

TEST(Format, GivesThreeFiguresAndAUnit) {
  EXPECT_EQ(FormatTime(1.5e6), "1.50 ms");
  EXPECT_EQ(FormatTime(999.7e6), "1.00 s");
  EXPECT_EQ(FormatTime(7500e9), "2h 05m");
  EXPECT_EQ(FormatBytes(80), "80 B");
  EXPECT_EQ(FormatBytes(12'340'000), "12.3 MB");
  EXPECT_EQ(FormatCount(1'234'567), "1,234,567");
  EXPECT_EQ(FormatBytes(-4200), "-4.20 kB");
  EXPECT_EQ(FormatNumber(1.5), "1.50");
  EXPECT_EQ(FormatNumber(-12345.6), "-12,346");
  EXPECT_EQ(FormatNumber(2.5e-9), "2.50e-09");
  EXPECT_EQ(FormatNumber(-1 / 0.0), "-inf");
  EXPECT_EQ(FormatShare(3, 1000), "0.3%");
  EXPECT_EQ(FormatShare(0, 0), "0%");
}

}  // namespace
}  // namespace ranktap
