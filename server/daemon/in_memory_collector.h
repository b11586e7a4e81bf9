// Collectors that own no home, and keep their stores in memory. Inside a batch job, one that owned
// the home would die with the allocation, so `ranktap run` starts a private collector and other
// commands read the journals through an inner one. Commands also read archives through an inner
// one.

#pragma once

#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "core/config/home.h"

namespace grpc {
class Channel;
}

namespace ranktap {

// Starts to take the deliveries of agents that have its connection file, and to relay them to the
// home. It serves until the process exits, which it may do at any moment.
absl::Status StartPrivateCollector(const Home& home, const fs::path& connection_file);

struct InnerCollector {
  v1::Collector connection;
  std::shared_ptr<grpc::Channel> channel;
};

// A collector inside this process, on no port, that knows what the home's journals hold: those of
// one run, or all. It leaves them for the home's own collector.
absl::StatusOr<InnerCollector> ViewJournals(const Home& home, const std::string& run_id);

// The same, with nothing in it until something is imported.
absl::StatusOr<InnerCollector> StartEmptyCollector();

}  // namespace ranktap
