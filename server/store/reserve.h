// A file that holds back a little room on the store's disk. On a full disk, the Store spends it to
// delete a job, and RunCollector() spends some of it to start.
#pragma once

#include <cstdint>
#include <utility>

#include "core/os/system.h"

namespace ranktap::store {

// Even deleting a job takes some room, and so does starting a collector. Without a reserve, nothing
// could make room once the disk was full.
class Reserve {
 public:
  static constexpr int64_t kBytes = 1 << 20;

  explicit Reserve(fs::path path) : path_(std::move(path)) {}

  // As far as the disk allows.
  void Fill() const;
  // Gives that much back to the file system, or all that is left.
  void Spend(int64_t bytes = kBytes) const;

 private:
  fs::path path_;
};

}  // namespace ranktap::store
