// Runs the collector that owns a home, the folder that holds a user's jobs. It takes in what agents
// send, stores it, and serves queries and the dashboard. `ranktap serve` calls it.
#pragma once

#include <functional>

#include "absl/status/status.h"
#include "core/config/settings.h"

namespace ranktap {

// Serves the home until it is told to stop, gets SIGTERM or SIGINT, loses its lease, or has been
// idle for as long as the settings allow. Calls `on_ready` once clients can find it.
//
// Call it before any other thread starts, and leave the process by _Exit afterwards.
absl::Status RunCollector(const Settings& settings, const std::function<void()>& on_ready);

}  // namespace ranktap
