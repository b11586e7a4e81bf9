#pragma once

#include <cstdint>
#include <utility>

#include "core/os/system.h"

namespace ranktap::store {

// A file that holds back a little room on the store's disk. Even to delete a job takes some, and so
// does starting a collector; without it, nothing could make room once the disk was full.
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
