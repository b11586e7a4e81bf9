// Notes in the segment the exception by which a Python script ends. mpi4py then calls MPI_Finalize,
// where the rank waits for others that wait for it; the finding of that hang names the exception.

#pragma once

namespace ranktap::mpi::script {

// Has Python's main thread register a function with `atexit`, the next time that it runs Python.
// The script's own hooks are left alone. That thread calls `tell(true)` once it has done so, and
// `tell(false)` when the script has ended, before the interpreter is taken down.
void WatchForExit(void (*tell)(bool is_running));

}  // namespace ranktap::mpi::script
