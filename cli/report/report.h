// The text of `ranktap report`. cli/commands/report.cc fetches a ReportData from the collector, and
// RenderReport() lays it out in the sections of sections.h.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/report/rows.h"
#include "core/model/region_report.h"
#include "ranktap/v1/model.pb.h"

namespace ranktap::cli {

struct ReportData {
  v1::Job job;
  std::string selection;  // The ranks that the rest is of, as the user typed them; empty for all.
  std::string epoch;      // The same for the epoch.
  std::vector<v1::Rank> ranks;
  std::vector<v1::Event> events;
  std::vector<v1::Finding> findings;
  google::protobuf::RepeatedPtrField<v1::ListEfficienciesResponse::Region> efficiencies;
  v1::ListRowsResponse listed;
  Rows rows;  // The same, as a tree.
  v1::Traffic traffic;
  v1::Pulse pulse;
  std::optional<v1::CallTree> stacks;
  std::optional<v1::CallTree> sample;
  std::optional<v1::CallTree> callers;
};

struct ReportOptions {
  size_t top = 10;  // Rows of each table, and children of each region.
  Order order;
  RegionView regions;
};

std::string RenderReport(const ReportData& data, const ReportOptions& options);
// One screen of it, for all ranks and the whole run.
std::string RenderSummary(const ReportData& data, const std::string& job_as_typed);

}  // namespace ranktap::cli
