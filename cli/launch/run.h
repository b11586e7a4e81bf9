#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/rpc/save.h"
#include "core/config/home.h"

namespace ranktap::cli {

// One `ranktap run`, as its helper needs to know it.
struct Run {
  std::string id;
  std::vector<std::string> command;
  Home home;
  fs::path connection_file;  // Of the collector that its agents were sent to.
  bool quiet = false;
  std::optional<Destination> output;
};

}  // namespace ranktap::cli
