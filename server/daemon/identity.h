// A collector's token, key, certificate and ports, which Services serves with. The home's collector
// keeps them from one start to the next, so that links and tunnels go on working. A collector in
// memory makes new ones.

#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "core/config/home.h"

namespace ranktap {

// In PEM.
struct KeyPair {
  // A site's own. Empty if neither file is named.
  static absl::StatusOr<KeyPair> Read(const fs::path& certificate, const fs::path& key);

  std::string certificate;
  std::string key;
};

struct Identity {
  // A new token, and a new key with a certificate that it has signed itself.
  static absl::StatusOr<Identity> Create();
  // That of the home's last collector, with its ports; or else a new one, whose key is saved.
  static absl::StatusOr<Identity> Of(const Home& home);

  // Puts this host and process in `connection`.
  void MoveHere();

  v1::Collector connection;
  std::string key;  // In PEM.
  KeyPair site;     // For those who ask for one of its names.
};

}  // namespace ranktap
