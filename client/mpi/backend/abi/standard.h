// The standard binary interface of MPI 5, which any MPI may offer as libmpi_abi. library.h says
// what each header of this folder must give.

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
  int opaque[5];
};

#define MPI_COMM_NULL (reinterpret_cast<MPI_Comm>(0x100))
#define MPI_COMM_SELF (reinterpret_cast<MPI_Comm>(0x102))
#define MPI_COMM_WORLD (reinterpret_cast<MPI_Comm>(0x101))
#define MPI_ERRORS_RETURN (reinterpret_cast<MPI_Errhandler>(0x143))
#define MPI_NO_OP (reinterpret_cast<MPI_Op>(0x3d))

#define MPI_BYTE (reinterpret_cast<MPI_Datatype>(0x247))
#define MPI_CHAR (reinterpret_cast<MPI_Datatype>(0x243))
#define MPI_DOUBLE (reinterpret_cast<MPI_Datatype>(0x214))
#define MPI_DOUBLE_PRECISION (reinterpret_cast<MPI_Datatype>(0x21c))
#define MPI_FLOAT (reinterpret_cast<MPI_Datatype>(0x210))
#define MPI_INT (reinterpret_cast<MPI_Datatype>(0x209))
#define MPI_INTEGER (reinterpret_cast<MPI_Datatype>(0x219))
#define MPI_LONG (reinterpret_cast<MPI_Datatype>(0x20a))
#define MPI_LONG_LONG (reinterpret_cast<MPI_Datatype>(0x20b))
#define MPI_REAL (reinterpret_cast<MPI_Datatype>(0x21a))
#define MPI_UNSIGNED (reinterpret_cast<MPI_Datatype>(0x20d))

#define MPI_IN_PLACE (reinterpret_cast<void*>(1))
#define MPI_STATUS_IGNORE (static_cast<MPI_Status*>(nullptr))
#define MPI_STATUSES_IGNORE (static_cast<MPI_Status*>(nullptr))

inline constexpr int MPI_ANY_SOURCE = -1;
inline constexpr int MPI_ANY_TAG = -2;
inline constexpr int MPI_PROC_NULL = -3;
inline constexpr int MPI_ROOT = -4;
inline constexpr int MPI_CART = 211;
inline constexpr int MPI_GRAPH = 212;
inline constexpr int MPI_DIST_GRAPH = 213;
inline constexpr int MPI_IDENT = 201;
inline constexpr int MPI_THREAD_MULTIPLE = 4096;
inline constexpr int MPI_ERR_IN_STATUS = 19;
inline constexpr int MPI_ERR_PENDING = 18;

inline MPI_Comm CommFromFortran(int comm) {
  return FunctionCalled<"PMPI_Comm_fromint", MPI_Comm(int)>()(comm);
}

inline constinit MPI_Request completed_send = nullptr;

// The standard does not say which are shared. One that two sends get at the same time is.
inline void LearnSharedRequests(bool has_world) {
  if (!has_world) return;
  using Isend = int(const void*, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request*);
  MPI_Request sends[2] = {};
  for (MPI_Request& send : sends) {
    FunctionCalled<"PMPI_Isend", Isend>()(nullptr, 0, MPI_BYTE, MPI_PROC_NULL, 0, MPI_COMM_SELF,
                                          &send);
  }
  if (sends[0] == sends[1]) completed_send = sends[0];
  for (MPI_Request& send : sends)
    FunctionCalled<"PMPI_Wait", int(MPI_Request*, MPI_Status*)>()(&send, MPI_STATUS_IGNORE);
}
inline bool IsShared(MPI_Request request) { return request == completed_send; }

inline bool WasCancelled(const MPI_Status& status) {
  int is_cancelled = 0;
  FunctionCalled<"PMPI_Test_cancelled", int(const MPI_Status*, int*)>()(&status, &is_cancelled);
  return is_cancelled != 0;
}
inline uint64_t BytesIn(const MPI_Status& status) {
  using GetCount = int(const MPI_Status*, MPI_Datatype, int64_t*);
  int64_t bytes = 0;
  FunctionCalled<"PMPI_Get_count_c", GetCount>()(&status, MPI_BYTE, &bytes);
  return std::max<int64_t>(bytes, 0);
}

}  // namespace ranktap::mpi::RANKTAP_MPI
