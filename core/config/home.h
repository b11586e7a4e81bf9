// The home, which is the folder that holds ranktap's state, and the connection file in it that says
// how to reach its collector. The collector writes that file; commands and agents read it.

#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/os/system.h"
#include "ranktap/v1/model.pb.h"

namespace ranktap {

// The names of what a home holds. docs/formats.md describes each.
struct Home {
  fs::path connection_file() const { return path / "collector.json"; }
  fs::path key() const { return path / "collector.key"; }
  fs::path leases() const { return path / "leases"; }
  fs::path log() const { return path / "collector.log"; }
  fs::path store() const { return path / "store.sqlite"; }
  fs::path reserve() const { return path / "store.reserve"; }
  fs::path remembered() const { return path / "serve.conf"; }
  fs::path journals() const { return path / "journals"; }
  fs::path private_connection_files() const { return path / "runs"; }

  fs::path path;
};

// Some editors put this at the start of a file.
inline constexpr char kByteOrderMark[] = "\xef\xbb\xbf";

absl::StatusOr<v1::Collector> ReadConnectionFile(const fs::path& path);
absl::Status WriteConnectionFile(const fs::path& path, const v1::Collector& connection);

// One way to a collector, over TLS.
struct Route {
  v1::Collector connection;
  std::string address;  // host:port
};

// All that may lead from this host to the connection file's collector, and then to its peers; the
// likeliest first.
std::vector<Route> RoutesOf(const v1::Collector& connection);

}  // namespace ranktap
