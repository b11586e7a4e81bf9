// Decides, once for each exported symbol, where its stub jumps.

#pragma once

#include <atomic>

namespace ranktap::mpi {

// One for each stub, laid out by stubs.S.
struct Entry {
  std::atomic<void*> target;
  const char* symbol;
};

// Sets the entry's target, and returns it.
extern "C" void* BindEntry(Entry& entry);

// The same back end, compiled against each MPI's header. Given "PMPI_Send", it returns the wrapper
// for that function, or null.
namespace openmpi {
void* WrapperOf(const char* wanted);
}
namespace mpich {
void* WrapperOf(const char* wanted);
}

}  // namespace ranktap::mpi
