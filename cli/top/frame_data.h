// All that one frame of `ranktap top` shows of a job, fetched from the collector. frame.h lays it
// out.
#pragma once

#include <string>
#include <vector>

#include "cli/rpc/client.h"
#include "core/wire/gpus.h"

namespace ranktap::cli::top {

struct FrameData {
  // The strip has at most `bands`.
  static absl::StatusOr<FrameData> At(const Client& client, const std::string& job, int bands);

  v1::Job job;
  std::vector<v1::Finding> findings;
  v1::Timeline strip;  // The last few periods or, once it has ended, the whole run.
  v1::Scene scene;
  std::vector<JobGpu> gpus;
  v1::ListRowsResponse rows;  // Regions and functions.
  v1::CallTree callers;       // Of ranks that are only observed.
};

}  // namespace ranktap::cli::top
