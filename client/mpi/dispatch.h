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

}  // namespace ranktap::mpi
