#include "client/agent/history_names.h"

#include "gtest/gtest.h"

namespace ranktap::agent {
namespace {

Path RegionIn(const Path& parent, std::string_view name) {
  return {parent.id(), PathKind::kRegion, std::string(name)};
}

TEST(HistoryNames, RegionsPastTheCapFoldUnderTheirParentsAndFunctionsNever) {
  HistoryNames names(2);
  const Path root = {0, PathKind::kRegion, ""};
  const Path kept = RegionIn(root, "kept");
  const Path late = RegionIn(kept, "late");
  const Path other = RegionIn(kept, kOther);
  EXPECT_FALSE(names.Add(root) || names.Add(kept));
  EXPECT_EQ(names.Add(late).value().id(), other.id());
  EXPECT_FALSE(names.Add(RegionIn(kept, "later")));
  EXPECT_EQ(names.Add(RegionIn(late, "inner")).value().id(), RegionIn(other, kOther).id());
  EXPECT_EQ(names.RowOf(kept.id()), kept.id());
  EXPECT_EQ(names.RowOf(RegionIn(kept, "later").id()), other.id());

  const Path function = {0, PathKind::kFunction, "MPI_Send"};
  EXPECT_FALSE(names.Add(function));
  EXPECT_EQ(names.RowOf(function.id()), function.id());
}

TEST(HistoryNames, WhatWindowsNeverCarryTakesNoRow) {
  HistoryNames names(1);
  const Path epoch = {0, PathKind::kEpoch, "warm-up"};
  const Path value = {0, PathKind::kValue, "residual"};
  for (const Path& path : {epoch, RegionIn(epoch, ""), value}) names.Add(path);
  EXPECT_EQ(names.RowOf(RegionIn(epoch, "").id()), 0);
  EXPECT_EQ(names.RowOf(value.id()), value.id());
}

}  // namespace
}  // namespace ranktap::agent
