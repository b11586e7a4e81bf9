// The text of `ranktap report`.

#pragma once

#include <string>
#include <vector>

#include "cli/report/rows.h"
#include "ranktap/v1/model.pb.h"

namespace ranktap::cli {

struct ReportData {
  v1::Job job;
  std::string selection;  // The ranks that the rest is of, as the user typed them; empty for all.
  std::vector<v1::Rank> ranks;
  Rows rows;
  v1::Traffic traffic;
};

struct ReportOptions {
  size_t top = 10;  // Rows of each table, and children of each region.
  Order order;
};

std::string RenderReport(const ReportData& data, const ReportOptions& options);

}  // namespace ranktap::cli
