#include "client/agent/packed_rows.h"

#include <gtest/gtest.h>

namespace ranktap::agent {
namespace {

TEST(PackedRows, GivesBackEachRowAndThenZeros) {
  Figures few;
  few[kCalls] = 3;
  few.SetNumber(kValue, -0.5);
  Figures all;
  all.values.fill(UINT64_MAX);
  PackedRows rows;
  for (const Figures& row : {few, Figures(), all}) rows.Append(row);

  PackedRows::Cursor cursor(rows);
  for (const Figures& row : {few, Figures(), all, Figures(), Figures()})
    EXPECT_EQ(cursor.Next(), row);
}

}  // namespace
}  // namespace ranktap::agent
