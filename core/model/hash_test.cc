#include "core/model/hash.h"

#include <set>
#include <string>

#include "gtest/gtest.h"

namespace ranktap {
namespace {

TEST(Hash, EveryByteOfEveryLengthMatters) {
  std::set<uint64_t> seen;
  size_t count = 0;
  for (size_t size = 0; size <= 300; ++size) {
    for (size_t changed = 0; changed <= size; ++changed, ++count) {
      std::string text(size, 'n');
      if (changed < size) text[changed] = 'm';
      seen.insert(Hash(text));
    }
  }
  EXPECT_EQ(seen.size(), count);
}

TEST(Hash, NumberedNamesStayDistinct) {
  std::set<uint64_t> seen;
  for (int i = 0; i < 200'000; ++i) seen.insert(Hash("step " + std::to_string(i)));
  EXPECT_EQ(seen.size(), 200'000);
}

}  // namespace
}  // namespace ranktap
