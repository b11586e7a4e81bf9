#include "core/wire/bounded.h"

#include "gtest/gtest.h"
#include "ranktap/v1/ingest.pb.h"

namespace ranktap {
namespace {

std::string Repeated(const std::string& bytes, int times) {
  std::string all;
  while (times-- > 0) all += bytes;
  return all;
}

TEST(ParseWithin, KnowsWhatAMessageTakesToWithinAFactorOfFour) {
  v1::Delivery many, lists;
  for (int i = 0; i < 10'000; ++i) many.add_snapshots()->mutable_rank()->set_node("n");
  lists.add_windows()->mutable_rows()->add_columns()->mutable_total()->Resize(100'000, 1'000'000);
  for (const v1::Delivery* sent : {&many, &lists}) {
    v1::Delivery parsed;
    const size_t size = ParseWithin(kMostParsedBytes, sent->SerializeAsString(), parsed).value();
    EXPECT_EQ(parsed.SerializeAsString(), sent->SerializeAsString());
    EXPECT_LT(parsed.SpaceUsedLong(), 2 * size);
    EXPECT_GT(4 * parsed.SpaceUsedLong(), size);
  }
}

TEST(ParseWithin, RefusesWhatIsSmallOnlyOnTheWire) {
  // Empty snapshots, empty fields of a later release, and a known field of the wrong type.
  for (const std::string& field :
       {std::string("\x3a\0", 2), std::string("\x7a\0", 2), std::string("\x0a\0", 2)}) {
    v1::Delivery parsed;
    EXPECT_TRUE(
        absl::IsResourceExhausted(ParseWithin(1 << 20, Repeated(field, 50'000), parsed).status()));
    EXPECT_EQ(parsed.ByteSizeLong(), 0);
  }
}

TEST(ParseWithin, NamesTheTypeOfWhatIsDamaged) {
  v1::Delivery parsed;
  EXPECT_EQ(ParseWithin(1 << 20, "\x3a\x7f", parsed).status().message(),
            "the message is no ranktap.v1.Delivery");
}

}  // namespace
}  // namespace ranktap
