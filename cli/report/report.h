// The text of `ranktap report`.

#pragma once

#include <string>
#include <vector>

#include "cli/report/rows.h"
#include "ranktap/v1/model.pb.h"

namespace ranktap::cli {

struct ReportData {
  v1::Job job;
  std::vector<v1::Rank> ranks;
  Rows rows;
};

struct ReportOptions {
  size_t top = 15;  // Rows of each table, and children of each region.
  Metric order = kTime;
};

std::string RenderReport(const ReportData& data, const ReportOptions& options);

}  // namespace ranktap::cli
