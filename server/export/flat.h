// A job as flat tables that load straight into a data frame. docs/formats.md lists their columns.

#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <vector>

#include "core/table.h"
#include "ranktap/v1/model.pb.h"
#include "server/store/snapshots.h"

namespace ranktap::exporting {

using Record = nlohmann::ordered_json;

Record JobRecord(const v1::Job& job);
Record FindingRecord(const v1::Finding& finding);
Record EfficiencyRecord(const std::string& path, const v1::Efficiency& efficiency);
Record EventRecord(const v1::Event& event);

struct RankData {
  const v1::Rank& rank;
  const Profile& profile;
  const store::Paths& paths;
  const store::Placement& placement;
};

struct FlatTable {
  const char* name;
  std::vector<Record> (*rows_of)(const RankData& data);
};

const std::vector<FlatTable>& FlatTables();

}  // namespace ranktap::exporting
