// Hides our stubs for the functions that the process's MPI lacks; dispatch.cc uses it. The library
// exports the names of every MPI that it knows. A program may ask which functions it has, by a weak
// reference or by dlsym, and must get the answer that it would get without us.

#pragma once

namespace ranktap::mpi {

// Takes back the stubs that have nothing to jump to. It runs when the library is loaded; call it
// again when MPI may have been opened since.
void HideMissingSymbols();

}  // namespace ranktap::mpi
