// The MPI library as one back end sees it. The rest of backend/ calls MPI through this.
//
// Everything in backend/ is compiled once for each binary interface (ABI), with RANKTAP_MPI naming
// its namespace and RANKTAP_ABI its header in abi/. No mpi.h is used, so one build wraps every
// function that the job's library has. tests/test_abis.py holds the headers to the real ones.
//
// A header in abi/ gives the types of handles and statuses, the constants that we use, and:
//
//   CommFromFortran(int)        the communicator that the region API was given
//   IsShared(request)           whether it is complete already, and has the handle of others
//   LearnSharedRequests(bool)   called before that, whenever MPI has been opened
//   WasCancelled(status), BytesIn(status)

#pragma once

#include RANKTAP_ABI
#include "client/mpi/backend/signatures.h"

namespace ranktap::mpi::RANKTAP_MPI {

// Alike in all of them.
inline constexpr int MPI_SUCCESS = 0;
inline constexpr int MPI_UNDEFINED = -32766;

// The library's own PMPI_`Name`, which nobody counts.
#define BARE(Name) FunctionCalled<"PMPI_" #Name, Plain::Name>()

// For attributes. The predefined one is a symbol of the library in some MPIs.
inline int NeverCopy(MPI_Comm, int, void*, void*, void*, int* copied) {
  *copied = 0;
  return MPI_SUCCESS;
}

// Open MPI gives a null pointer for a Fortran handle that it does not know.
inline bool IsIntracommunicator(MPI_Comm comm) {
  int is_inter = 1;
  return comm != MPI_COMM_NULL && comm != MPI_Comm{} &&
         BARE(Comm_test_inter)(comm, &is_inter) == MPI_SUCCESS && is_inter == 0;
}

}  // namespace ranktap::mpi::RANKTAP_MPI
