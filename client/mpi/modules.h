// What the dynamic linker knows about the process. All of this is slow, and for first uses only.

#pragma once

#include <cstdint>

#include "client/record/recorder.h"

namespace ranktap::mpi {

// The definition of `symbol` that the program would use without us, or null. It is found even in a
// library that was opened privately, as Python opens MPI.
void* NextDefinition(const char* symbol);

// The definition of `symbol` in the process's MPI library, or null. A variable that the program
// has copied into itself is found there.
[[gnu::cold]] void* MpiDefinition(const char* symbol);

// The path of the process's MPI library, or null if it has none yet.
const char* MpiLibraryPath();

bool InSameModule(const void* one, const void* other);

struct Caller {
  record::Site site;
  bool is_mpi = false;  // The MPI library, calling itself.
};

Caller CallerAt(uintptr_t address);

}  // namespace ranktap::mpi
