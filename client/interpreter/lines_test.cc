#include "client/interpreter/lines.h"

#include <vector>

#include "gtest/gtest.h"

namespace ranktap::interpreter {
namespace {

struct Table {
  int operator()() { return at < bytes.size() ? bytes[at++] : -1; }

  std::vector<int> bytes;
  size_t at = 0;
};

// Of the instructions at 0, 2, 4 and so on, in code that begins on line 10.
std::vector<int> Lines(int (*decode)(Table&, int, int), const std::vector<int>& bytes, int count) {
  std::vector<int> lines;
  for (int i = 0; i < count; ++i) {
    Table table{bytes};
    lines.push_back(decode(table, 10, 2 * i));
  }
  return lines;
}

TEST(Lines, Of39MayGoBackAndFar) {
  EXPECT_EQ(Lines(LineIn39, {0, 1, 4, 127, 0, 73, 2, 255}, 4), (std::vector{11, 11, 211, 210}));
}

TEST(Lines, Of310MayBeAbsent) {
  EXPECT_EQ(Lines(LineIn310, {2, 1, 2, 128, 0, 127, 2, 254}, 4), (std::vector{11, 0, 136, 0}));
}

TEST(Lines, Of311HaveEachForm) {
  const std::vector<int> table = {
      0x81, 5,                   // Two instructions on the same line.
      0xe0, 4,    9,             // Two lines on.
      0xf8,                      // None.
      0xe8, 0x48, 3,             // 100 lines on.
      0xf0, 3,    0, 0x41, 1, 2  // One back, with long columns.
  };
  EXPECT_EQ(Lines(LineIn311, table, 7), (std::vector{10, 10, 12, 0, 112, 111, 0}));
}

}  // namespace
}  // namespace ranktap::interpreter
