// The binary interface of Open MPI. library.h says what each header of this folder must give.

#pragma once

#include "client/mpi/backend/symbol.h"

namespace ranktap::mpi::RANKTAP_MPI {

using MPI_Comm = struct OpaqueComm*;
using MPI_Datatype = struct OpaqueDatatype*;
using MPI_Errhandler = struct OpaqueErrhandler*;
using MPI_File = struct OpaqueFile*;
using MPI_Group = struct OpaqueGroup*;
using MPI_Info = struct OpaqueInfo*;
using MPI_Message = struct OpaqueMessage*;
using MPI_Op = struct OpaqueOp*;
using MPI_Request = struct OpaqueRequest*;
using MPI_Session = struct OpaqueSession*;
using MPI_Win = struct OpaqueWin*;

struct MPI_Status {
  int MPI_SOURCE;
  int MPI_TAG;
  int MPI_ERROR;
  int is_cancelled;
  uint64_t bytes;
};

// Its predefined handles are the addresses of its variables.
#define MPI_COMM_NULL (static_cast<MPI_Comm>(Symbol<"ompi_mpi_comm_null">()))
#define MPI_COMM_SELF (static_cast<MPI_Comm>(Symbol<"ompi_mpi_comm_self">()))
#define MPI_COMM_WORLD (static_cast<MPI_Comm>(Symbol<"ompi_mpi_comm_world">()))
#define MPI_ERRORS_RETURN (static_cast<MPI_Errhandler>(Symbol<"ompi_mpi_errors_return">()))
#define MPI_NO_OP (static_cast<MPI_Op>(Symbol<"ompi_mpi_op_no_op">()))

#define MPI_BYTE (static_cast<MPI_Datatype>(Symbol<"ompi_mpi_byte">()))
#define MPI_CHAR (static_cast<MPI_Datatype>(Symbol<"ompi_mpi_char">()))
#define MPI_DOUBLE (static_cast<MPI_Datatype>(Symbol<"ompi_mpi_double">()))
#define MPI_DOUBLE_PRECISION (static_cast<MPI_Datatype>(Symbol<"ompi_mpi_dblprec">()))
#define MPI_FLOAT (static_cast<MPI_Datatype>(Symbol<"ompi_mpi_float">()))
#define MPI_INT (static_cast<MPI_Datatype>(Symbol<"ompi_mpi_int">()))
#define MPI_INTEGER (static_cast<MPI_Datatype>(Symbol<"ompi_mpi_integer">()))
#define MPI_LONG (static_cast<MPI_Datatype>(Symbol<"ompi_mpi_long">()))
#define MPI_LONG_LONG (static_cast<MPI_Datatype>(Symbol<"ompi_mpi_long_long_int">()))
#define MPI_REAL (static_cast<MPI_Datatype>(Symbol<"ompi_mpi_real">()))
#define MPI_UNSIGNED (static_cast<MPI_Datatype>(Symbol<"ompi_mpi_unsigned">()))

#define MPI_IN_PLACE (reinterpret_cast<void*>(1))
#define MPI_STATUS_IGNORE (static_cast<MPI_Status*>(nullptr))
#define MPI_STATUSES_IGNORE (static_cast<MPI_Status*>(nullptr))

inline constexpr int MPI_ANY_SOURCE = -1;
inline constexpr int MPI_ANY_TAG = -1;
inline constexpr int MPI_PROC_NULL = -2;
inline constexpr int MPI_ROOT = -4;
inline constexpr int MPI_CART = 1;
inline constexpr int MPI_GRAPH = 2;
inline constexpr int MPI_DIST_GRAPH = 3;
inline constexpr int MPI_IDENT = 0;
inline constexpr int MPI_THREAD_MULTIPLE = 3;
inline constexpr int MPI_ERR_IN_STATUS = 18;
inline constexpr int MPI_ERR_PENDING = 19;

inline MPI_Comm CommFromFortran(int comm) {
  return FunctionCalled<"PMPI_Comm_f2c", MPI_Comm(int)>()(comm);
}

inline void LearnSharedRequests(bool /*has_world*/) { Symbol<"ompi_request_empty">(); }
inline bool IsShared(MPI_Request request) { return request == KnownSymbol<"ompi_request_empty">(); }

inline bool WasCancelled(const MPI_Status& status) { return status.is_cancelled != 0; }
inline uint64_t BytesIn(const MPI_Status& status) { return status.bytes; }

}  // namespace ranktap::mpi::RANKTAP_MPI
