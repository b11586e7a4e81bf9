// What the dynamic linker knows about the process's modules: the program and its libraries. The
// rank library uses it to find MPI's own functions and to tell where a call came from. All of this
// is slow, and for first uses only.

#pragma once

#include <link.h>

#include <climits>
#include <cstdint>
#include <optional>

#include "client/record/recorder.h"

namespace ranktap::mpi {

// The program is the first.
std::optional<dl_phdr_info> NthModule(int n);
std::optional<dl_phdr_info> ModuleHolding(uintptr_t address);
bool Holds(const dl_phdr_info& module, uintptr_t address);

// The definition of `symbol` that the program would use without us, or null.
void* GlobalDefinition(const char* symbol);
// The one that comes after ours, even in a library that was opened privately, as Python opens MPI.
void* NextDefinition(const char* symbol);

// The definition of `symbol` in the process's MPI library, or null. A variable that the program
// has copied into itself is found there.
[[gnu::cold]] void* MpiDefinition(const char* symbol);

// The path of the process's MPI library, or null if it has none yet.
const char* MpiLibraryPath();

bool InSameModule(const void* one, const void* other);

// Whether the program's calls of `symbol` go to something in front of us.
bool IsOverridden(const char* symbol);

// Who made a call that returns to `address`.
class Caller {
 public:
  explicit Caller(uintptr_t address);

  record::Site site() const { return {module_, offset_}; }
  // The MPI library, calling itself.
  bool is_mpi() const { return is_mpi_; }

 private:
  char module_[PATH_MAX] = "";  // Empty for generated code.
  uint64_t offset_ = 0;
  bool is_mpi_ = false;
};

}  // namespace ranktap::mpi
