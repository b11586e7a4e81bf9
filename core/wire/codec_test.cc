#include "core/wire/codec.h"

#include <limits>

#include "gtest/gtest.h"

namespace ranktap {
namespace {

TEST(Codec, KeepsAllSixtyFourBits) {
  Figures figures;
  figures.Set(kSentBytes, std::numeric_limits<uint64_t>::max());
  Profile profile;
  profile[{7, 3}] = figures;
  Summary summary;
  summary[{7}] = Spreads::Of(5, figures);

  EXPECT_EQ((DecodeProfile(Encode(profile))[{7, 3}]), figures);
  EXPECT_EQ(DecodeSummary(Encode(summary))[{7}], summary[{7}]);
  EXPECT_EQ(Decode(Encode(figures)), figures);
  EXPECT_EQ(Encode(profile).columns_size(), 1);
}

// With two rows, for each metric 5 and 7.
v1::Table TableOf(const std::vector<std::string>& metrics) {
  v1::Table table;
  for (uint64_t path : {1, 2}) table.add_paths(path);
  for (const std::string& metric : metrics) {
    v1::Table::Column& column = *table.add_columns();
    column.set_metric(metric);
    for (uint64_t value : {5, 7}) column.add_total(value);
  }
  return table;
}

TEST(Codec, KeepsAndMergesTheMetricsOfANewerAgentByTheirNames) {
  const Profile profile = DecodeProfile(TableOf({"peak_watts", "joules", "calls"}));
  EXPECT_EQ(Encode(profile).DebugString(),
            TableOf({"calls", "joules", "peak_watts"}).DebugString());
  Figures sum;
  for (const auto& [key, figures] : profile.rows()) sum.Merge(figures);
  EXPECT_EQ(Encode(sum).at("joules"), 12);
  EXPECT_EQ(Encode(sum).at("peak_watts"), 7);
}

TEST(Codec, SkipsAMetricWhoseNameCouldNotHeadAColumn) {
  const Profile profile = DecodeProfile(TableOf({"", "=1+1", "a,b", std::string(49, 'a')}));
  EXPECT_EQ(*profile.Find({1}), Figures());
}

TEST(Codec, RefusesATableWithTooManyMetrics) {
  EXPECT_EQ(Validate(TableOf(std::vector<std::string>(257, "calls"))).message(),
            "a table has over 256 metrics");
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
