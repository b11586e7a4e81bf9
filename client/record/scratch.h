// Memory that one MPI call borrows from its thread's Recorder. The wrappers that start, wait for
// and test requests use it for copies of handles and statuses.

#pragma once

#include <cstddef>
#include <utility>

#include "client/record/pages.h"

namespace ranktap::record {

// The memory grows to the largest loan and is then only reused. A call inside a call finds it gone,
// and maps its own.
class Scratch {
 public:
  struct Block {
    char* data = nullptr;
    size_t size = 0;
  };

  Scratch(Block& home, size_t size) : home_(home), block_(std::exchange(home, {})) {
    if (block_.size >= size) [[likely]]
      return;
    Release(block_);
    block_.size = 2 * size + 4096;
    block_.data = static_cast<char*>(MapPages(block_.size));
    if (block_.data == nullptr) block_.size = 0;
  }
  Scratch(const Scratch&) = delete;
  ~Scratch() { Release(std::exchange(home_, block_)); }

  // Null if there was no memory.
  char* data() const { return block_.data; }

 private:
  static void Release(Block block) {
    if (block.data != nullptr) [[unlikely]]
      munmap(block.data, block.size);
  }

  Block& home_;
  Block block_;
};

}  // namespace ranktap::record
