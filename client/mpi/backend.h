// What the rest of the library needs of whichever back end is in use.

#pragma once

#include <atomic>

namespace ranktap::mpi {

// Communicators are Fortran handles.
struct Backend {
  // False if `comm` is no intracommunicator.
  bool (*plant_tree)(int comm);
  void (*carry_mail)();
};

// Set from MPI_Init to MPI_Finalize.
inline constinit std::atomic<const Backend*> backend;

}  // namespace ranktap::mpi
