// Decides, once for each exported symbol, where its stub jumps. The stubs in stubs.S call it.

#pragma once

#include <atomic>

namespace ranktap::mpi {

// Sets the address that the stub of `symbol` jumps to, and returns it.
extern "C" void* BindEntry(std::atomic<void*>& entry, const char* symbol);

}  // namespace ranktap::mpi
