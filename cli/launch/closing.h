#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/launch/herald.h"
#include "cli/save.h"
#include "core/home.h"

namespace ranktap::cli {

struct Run {
  std::string id;
  std::vector<std::string> command;
  Home home;
  fs::path card;  // Of the collector that its agents were sent to.
  bool quiet = false;
  std::optional<Destination> output;
};

// Waits a moment for the run's jobs to be whole, and sums them up on stderr. `status` is the
// command's, as from wait().
void CloseRun(const Run& run, int status, Herald& herald);

}  // namespace ranktap::cli
