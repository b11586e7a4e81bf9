// Helpers by which the rank library leaves the program undisturbed: one keeps errno, and one gets
// memory without malloc. This folder and client/mpi use them.

#pragma once

#include <sys/mman.h>

#include <cerrno>
#include <cstddef>

namespace ranktap::record {

// Puts errno back as the program left it.
class ErrnoKeeper {
 public:
  ErrnoKeeper() = default;
  ErrnoKeeper(const ErrnoKeeper&) = delete;
  ~ErrnoKeeper() { errno = saved_; }

 private:
  int saved_ = errno;
};

// Zeroed memory, or null. It is not malloc's, since a program's allocator may itself be timed.
inline void* MapPages(size_t bytes) {
  const ErrnoKeeper keeper;
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return pages == MAP_FAILED ? nullptr : pages;
}

}  // namespace ranktap::record
