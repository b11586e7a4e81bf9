// The binary interface that MPICH shares with Intel MPI, MVAPICH and Cray MPICH. library.h says
// what each header of this folder must give.

#pragma once

#include "client/mpi/backend/symbol.h"

namespace ranktap::mpi::RANKTAP_MPI {

using MPI_Comm = int;
using MPI_Datatype = int;
using MPI_Errhandler = int;
using MPI_File = struct OpaqueFile*;
using MPI_Group = int;
using MPI_Info = int;
using MPI_Message = int;
using MPI_Op = int;
using MPI_Request = int;
using MPI_Session = int;
using MPI_Win = int;

struct MPI_Status {
  int low_bytes;
  int high_bytes_and_is_cancelled;  // The flag is the lowest bit.
  int MPI_SOURCE;
  int MPI_TAG;
  int MPI_ERROR;
};

inline constexpr MPI_Comm MPI_COMM_NULL = 0x04000000;
inline constexpr MPI_Comm MPI_COMM_SELF = 0x44000001;
inline constexpr MPI_Comm MPI_COMM_WORLD = 0x44000000;
inline constexpr MPI_Errhandler MPI_ERRORS_RETURN = 0x54000001;
inline constexpr MPI_Op MPI_NO_OP = 0x5800000e;

inline constexpr MPI_Datatype MPI_BYTE = 0x4c00010d;
inline constexpr MPI_Datatype MPI_CHAR = 0x4c000101;
inline constexpr MPI_Datatype MPI_DOUBLE = 0x4c00080b;
inline constexpr MPI_Datatype MPI_DOUBLE_PRECISION = 0x4c00081f;
inline constexpr MPI_Datatype MPI_FLOAT = 0x4c00040a;
inline constexpr MPI_Datatype MPI_INT = 0x4c000405;
inline constexpr MPI_Datatype MPI_INTEGER = 0x4c00041b;
inline constexpr MPI_Datatype MPI_LONG = 0x4c000807;
inline constexpr MPI_Datatype MPI_LONG_LONG = 0x4c000809;
inline constexpr MPI_Datatype MPI_REAL = 0x4c00041c;
inline constexpr MPI_Datatype MPI_UNSIGNED = 0x4c000406;

#define MPI_IN_PLACE (reinterpret_cast<void*>(-1))
#define MPI_STATUS_IGNORE (reinterpret_cast<MPI_Status*>(1))
#define MPI_STATUSES_IGNORE (reinterpret_cast<MPI_Status*>(1))

inline constexpr int MPI_ANY_SOURCE = -2;
inline constexpr int MPI_ANY_TAG = -1;
inline constexpr int MPI_PROC_NULL = -1;
inline constexpr int MPI_ROOT = -3;
inline constexpr int MPI_CART = 2;
inline constexpr int MPI_GRAPH = 1;
inline constexpr int MPI_DIST_GRAPH = 3;
inline constexpr int MPI_IDENT = 0;
inline constexpr int MPI_THREAD_MULTIPLE = 3;
inline constexpr int MPI_ERR_IN_STATUS = 17;
inline constexpr int MPI_ERR_PENDING = 18;

inline MPI_Comm CommFromFortran(int comm) { return comm; }

inline void LearnSharedRequests(bool /*has_world*/) {}
inline bool IsShared(MPI_Request request) { return request >> 30 == 1; }  // A built-in handle.

inline bool WasCancelled(const MPI_Status& status) {
  return (status.high_bytes_and_is_cancelled & 1) != 0;
}
inline uint64_t BytesIn(const MPI_Status& status) {
  return WordOf(status.high_bytes_and_is_cancelled) >> 1 << 32 | WordOf(status.low_bytes);
}

}  // namespace ranktap::mpi::RANKTAP_MPI
