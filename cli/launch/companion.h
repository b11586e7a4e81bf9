#pragma once

#include <sys/types.h>

#include "absl/status/statusor.h"
#include "core/descriptor.h"
#include "core/home.h"

namespace ranktap::cli {

// A private collector in a child process, which lasts as long as the object, or as this process.
// In a process of its own, it cannot change how `run` ends.
class Companion {
 public:
  // Returns once its card is written. The process must have no other thread.
  static absl::StatusOr<Companion> Start(const Home& home, const std::string& run_id);

  Companion(Companion&&) = default;
  Companion& operator=(Companion&&) = default;
  ~Companion();

  const fs::path& card() const { return card_; }

 private:
  Companion(fs::path card, pid_t pid, Descriptor line)
      : card_(std::move(card)), pid_(pid), line_(std::move(line)) {}

  fs::path card_;
  pid_t pid_;
  Descriptor line_;  // The child exits when this closes.
};

}  // namespace ranktap::cli
