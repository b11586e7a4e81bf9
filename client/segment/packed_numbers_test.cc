#include "client/segment/packed_numbers.h"

#include "gtest/gtest.h"

namespace ranktap::segment {
namespace {

TEST(PackedNumbers, GivesBackNumbersOfEveryLengthAndThenZeros) {
  std::vector<uint64_t> all;
  for (int bits = 0; bits < 64; ++bits) {
    const uint64_t power = uint64_t{1} << bits;
    all.insert(all.end(), {power - 1, power, UINT64_MAX});
  }
  PackedNumbers::Writer writer;
  for (uint64_t number : all) writer.Put(number);
  const PackedNumbers packed = writer.Finish();

  PackedNumbers::Cursor cursor(packed);
  all.insert(all.end(), {0, 0});
  for (uint64_t number : all) EXPECT_EQ(cursor.Take(), number);
}

}  // namespace
}  // namespace ranktap::segment
