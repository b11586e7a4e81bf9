// The facts of one `ranktap run`. cli/commands/run.cc fills them in, and hands them to its helper
// process (helper.h).
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/rpc/save.h"
#include "core/config/home.h"

namespace ranktap::cli {

struct Run {
  std::string id;
  std::vector<std::string> command;
  Home home;
  fs::path connection_file;  // Of the collector that its agents were sent to.
  bool quiet = false;
  std::optional<Destination> output;
  std::map<std::string, std::string> variables;  // What its agents are to be given.
};

}  // namespace ranktap::cli
