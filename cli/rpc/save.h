// Saves a job's export from a collector to a file, or to stdout. `ranktap export` and
// `ranktap run --output` use it.
#pragma once

#include <csignal>
#include <string>

#include "cli/rpc/client.h"
#include "core/os/system.h"

namespace ranktap::cli {

// Ends a process that blocks SIGTERM, and like that leaves no half-written file.
inline constexpr int kGiveUpSignal = SIGPWR;

// What to export a job to.
struct Destination {
  // A path of "-" is stdout. An empty format goes by the file's name.
  static absl::StatusOr<Destination> Of(fs::path path, const std::string& format,
                                        std::string table = "");

  // A failure or an interruption leaves no half file, and spoils none that was there. An HDF5 file
  // gets a file of its names beside it.
  absl::Status Save(const Client& client, const std::string& job) const;

  fs::path path;
  std::string format;
  std::string table;
};

}  // namespace ranktap::cli
