// Notes in the segment the exception by which a Python script ends. mpi4py then calls MPI_Finalize,
// where the rank waits for others that wait for it; the finding of that hang names the exception.

#pragma once

#include <cstdint>

namespace ranktap::mpi::script {

// Registers a function with Python's `atexit`, if this thread holds the GIL, as it does while it
// imports mpi4py. `thread` is its thread state. The script's own hooks are left alone.
void WatchForUncaughtException(uint64_t thread);

}  // namespace ranktap::mpi::script
