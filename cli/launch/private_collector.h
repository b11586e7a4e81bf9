// Starts a private collector: one that serves a single run, and relays what it gets to the home.
// `ranktap run` uses it inside a batch job, when no collector is named and the home has none.
#pragma once

#include <sys/types.h>

#include "absl/status/statusor.h"
#include "core/config/home.h"
#include "core/os/descriptor.h"

namespace ranktap::cli {

// A private collector in a child process, which lasts as long as the object, or as this process.
// In a process of its own, it cannot change how `run` ends.
class PrivateCollector {
 public:
  // Returns once its connection file is written. The process must have no other thread.
  static absl::StatusOr<PrivateCollector> Start(const Home& home, const std::string& run_id);

  PrivateCollector(PrivateCollector&&) = default;
  PrivateCollector& operator=(PrivateCollector&&) = default;
  ~PrivateCollector();

  const fs::path& connection_file() const { return connection_file_; }

 private:
  PrivateCollector(fs::path connection_file, pid_t pid, Descriptor line)
      : connection_file_(std::move(connection_file)), pid_(pid), line_(std::move(line)) {}

  fs::path connection_file_;
  pid_t pid_;
  Descriptor line_;  // The child exits when this closes.
};

}  // namespace ranktap::cli
