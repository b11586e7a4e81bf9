// Keeps a copy of an Outbox in a journal on disk. The Uplink uses it when the collector does not
// acknowledge in time.

#pragma once

#include <cstdint>

#include "absl/status/status.h"
#include "core/delivery/outbox.h"
#include "core/os/system.h"

namespace ranktap {

// When the journal has grown to several times the outbox, or is damaged or gone, a fresh one takes
// its place.
class Spill {
 public:
  Spill(fs::path folder, const std::string& prefix)
      : folder_(std::move(folder)), prefix_(fs::path(prefix).filename()) {}

  // Brings the journal up to the outbox's newest part.
  absl::Status CatchUp(const Outbox& outbox);
  // Removes the journal.
  void Discard();

  // How far the journal reaches; zero if there is none.
  uint64_t sequence() const { return journal_.sequence; }

 private:
  struct Journal {
    absl::Status Append(const Outbox& outbox);

    fs::path path;
    uint64_t sequence = 0;
    uint64_t bytes = 0;
  };

  const fs::path folder_;
  const std::string prefix_;
  Journal journal_;
  uint64_t replace_at_bytes_ = 0;
};

}  // namespace ranktap
