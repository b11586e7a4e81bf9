// Finding the home's collector, and starting it on demand.

#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "cli/client.h"
#include "core/home.h"
#include "core/settings.h"

namespace ranktap::cli {

// The home, made if need be and seen to take files.
absl::StatusOr<Home> OpenHome(const Settings& settings);

// Starts a collector, which leaves when idle, unless the home has one. Starts no thread.
absl::Status EnsureCollector(const Home& home);

// Connects to the home's collector; kNotFound if there is none.
absl::StatusOr<Client> FindCollector(const Settings& settings);

// A collector that has taken in the home's journals, started if need be.
absl::StatusOr<Client> ReachCollector(const Settings& settings);

// The dashboard's address, at a job if one is given.
std::string LinkTo(const v1::Collector& card, bool with_token, const std::string& job = "");

// The same for stderr, which gets the token only if it is a terminal: a job's log is often public.
std::string LinkForStderr(const v1::Collector& card, const std::string& job = "");

}  // namespace ranktap::cli
