#include "core/wire/codec.h"

#include <limits>

#include "gtest/gtest.h"

namespace ranktap {
namespace {

TEST(Codec, KeepsAllSixtyFourBits) {
  Figures figures;
  figures[kSentBytes] = std::numeric_limits<uint64_t>::max();
  Profile profile;
  profile[{7, 3}] = figures;
  Summary summary;
  summary[{7}] = Spreads::Of(5, figures);

  EXPECT_EQ((DecodeProfile(Encode(profile))[{7, 3}]), figures);
  EXPECT_EQ(DecodeSummary(Encode(summary))[{7}], summary[{7}]);
  EXPECT_EQ(Decode(Encode(figures)), figures);
  EXPECT_EQ(Encode(profile).columns_size(), 1);
}

TEST(Codec, SkipsAMetricFromALaterVersion) {
  v1::Table table;
  table.add_paths(1);
  table.add_columns()->set_metric("joules");
  table.mutable_columns(0)->add_total(5);
  EXPECT_EQ(DecodeProfile(table)[{1}], Figures{});
}

TEST(Codec, RefusesColumnsOfTheWrongLength) {
  v1::Table table;
  table.add_paths(1);
  table.add_paths(2);
  table.add_columns()->add_total(5);
  EXPECT_EQ(Validate(table).message(), "a table of 2 rows has a list of 1");
}

TEST(Codec, PathIdsNeverChange) {
  const uint64_t root = MakePath(0, v1::KIND_REGION, "").id();
  EXPECT_EQ(root, 5244744547271926655U);
  EXPECT_EQ(MakePath(root, v1::KIND_REGION, "a long region name").id(), 12628465123559818665U);
}

}  // namespace
}  // namespace ranktap
