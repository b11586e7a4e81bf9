#include "server/export/cell.h"

#include <cmath>

#include "gtest/gtest.h"

namespace ranktap::exporting {
namespace {

std::string Both(const Cell& cell) {
  std::string text;
  cell.AppendJson(text);
  cell.AppendCsv(text += ' ');
  return text;
}

TEST(Cell, NumbersKeepEveryDigitAndTheirType) {
  EXPECT_EQ(Both(UINT64_MAX), "18446744073709551615 18446744073709551615");
  EXPECT_EQ(Both(-1), "-1 -1");
  EXPECT_EQ(Both(2.0), "2.0 2.0");
  EXPECT_EQ(Both(1e-9), "1e-09 1e-09");
  EXPECT_EQ(Both(std::nan("")), "null ");
  EXPECT_EQ(Both(std::optional(true)), "true true");
}

TEST(Cell, AFormulaStaysText) {
  EXPECT_EQ(Both(std::string("=1+1")), "\"=1+1\" '=1+1");
  EXPECT_EQ(Both(std::string(" @a")), "\" @a\" ' @a");
  EXPECT_EQ(Both(std::string("'=1+1")), "\"'=1+1\" ''=1+1");
  EXPECT_EQ(Both(std::string("-a,\"b\"\n")), "\"-a,\\\"b\\\"\\n\" \"'-a,\"\"b\"\"\n\"");
}

TEST(Cell, ASlashInANameIsNoStepOfAPath) {
  const Names path = {"a", "b/c"};
  EXPECT_EQ(Both(path), R"(["a","b/c"] a/b\/c)");
}

}  // namespace
}  // namespace ranktap::exporting
