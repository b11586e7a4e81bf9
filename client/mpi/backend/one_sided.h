// The families (see family.h) that wrappers.cc uses for one-sided calls. They count on the origin
// rank alone, when they are issued: a message for each way that data goes.

#pragma once

#include "client/mpi/backend/family.h"

namespace ranktap::mpi::RANKTAP_MPI {

struct Put {
  static void Count(Call call, const void*, auto count, MPI_Datatype type, int target, auto...) {
    if (target != MPI_PROC_NULL)
      call.Add({.sent_bytes = Bytes(count, type), .sends_message = true});
  }
};

struct Get {
  static void Count(Call call, void*, auto count, MPI_Datatype type, int target, auto...) {
    if (target != MPI_PROC_NULL)
      call.Add({.received_bytes = Bytes(count, type), .receives_message = true});
  }
};

struct GetAccumulate {
  static void Count(Call call, const void* out, auto out_count, MPI_Datatype out_type, void* in,
                    auto in_count, MPI_Datatype in_type, int target, MPI_Aint, auto, MPI_Datatype,
                    MPI_Op op, auto...) {
    if (op != MPI_NO_OP) Put::Count(call, out, out_count, out_type, target);
    Get::Count(call, in, in_count, in_type, target);
  }
};

struct FetchAndOp {
  static void Count(Call call, const void* out, void* in, MPI_Datatype type, int target,
                    MPI_Aint place, MPI_Op op, MPI_Win) {
    GetAccumulate::Count(call, out, 1, type, in, 1, type, target, place, 1, type, op);
  }
};

struct CompareAndSwap {
  static void Count(Call call, const void* out, const void* /*compared*/, void* in,
                    MPI_Datatype type, int target, auto...) {
    Put::Count(call, out, 2, type, target);
    Get::Count(call, in, 1, type, target);
  }
};

}  // namespace ranktap::mpi::RANKTAP_MPI
