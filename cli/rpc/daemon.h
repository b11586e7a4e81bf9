// Finds the home's collector, starts it on demand, and makes links to its dashboard. Commands such
// as `ranktap run`, `jobs` and `status` reach their collector through this.

#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "cli/rpc/client.h"
#include "core/config/home.h"
#include "core/config/settings.h"

namespace ranktap::cli {

// The home, made if need be and seen to take files.
absl::StatusOr<Home> OpenHome(const Settings& settings);

// Starts a collector, which leaves when idle, unless the home has one. Starts no thread.
absl::Status EnsureCollector(const Home& home);

// Connects to the collector that the settings name, or the home's; kNotFound if that has none.
absl::StatusOr<Client> FindCollector(const Settings& settings);

// Answers from the home's journals alone: one run's, or all.
absl::StatusOr<Client> OpenJournals(const Home& home, const std::string& run_id);

// A collector that has taken in its journals, started if need be. Inside a batch job none is
// started, since it would die with the allocation, and the journals answer.
absl::StatusOr<Client> ReachCollector(const Settings& settings);

// The dashboard's address, at a job if one is given.
std::string LinkTo(const v1::Collector& connection, bool with_token, const std::string& job = "");

// The same for stderr, which gets the token only if it is a terminal: a job's log is often public.
std::string LinkForStderr(const v1::Collector& connection, const std::string& job = "");

}  // namespace ranktap::cli
