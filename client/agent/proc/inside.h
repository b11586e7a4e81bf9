// What a process has inside it, as far as /proc tells: an MPI, and ranktap's library. It decides
// whether a rank has to be observed from outside. See client/segment/observer.h.

#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>

namespace ranktap::agent {

struct Inside {
  enum class Library : uint8_t {
    kAbsent,
    kLoaded,     // It may yet measure the rank.
    kUncounted,  // It has met an MPI that it cannot count.
    kMeasuring,
  };

  static Inside Of(pid_t pid);

  Library library = Library::kAbsent;
  bool has_mpi = false;  // As a shared library.
  bool is_static = false;
};

bool IsMpiLibrary(const std::string& file_name);

}  // namespace ranktap::agent
