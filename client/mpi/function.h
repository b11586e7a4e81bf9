// Numbers and names for the MPI functions in calls.inc, and the keys by which their calls are
// found. The wrappers use them.

#pragma once

#include <cstddef>
#include <cstdint>

namespace ranktap::mpi {

// stubs.S numbers them in the same way.
enum class Function : uint16_t {
  kNone,
#define CALL(Name, name, ...) Name,
#define LARGE(Name, name, ...)
#include "client/mpi/calls.inc"
  // Counted like calls, though they are not MPI's.
  kDeclared,
  kReduction,
};

inline constexpr const char* kFunctionNames[] = {
    "",
#define CALL(Name, name, ...) "MPI_" #Name,
#define LARGE(Name, name, ...)
#include "client/mpi/calls.inc"
    "(declared)",
    "ranktap_reduce",
};

inline const char* NameOf(Function function) {
  return kFunctionNames[static_cast<size_t>(function)];
}

// A function and the address that it returns to, in one word. Code lies below 2^47, and the lines
// of a script go by numbers above that; see script.h.
struct CallKey {
  static CallKey Of(Function function, const void* site) {
    return {static_cast<uint64_t>(function) << 48 | reinterpret_cast<uintptr_t>(site)};
  }

  Function function() const { return static_cast<Function>(word >> 48); }
  uintptr_t site() const { return word << 16 >> 16; }

  uint64_t word;
};

}  // namespace ranktap::mpi
