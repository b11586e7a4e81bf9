// Sends and receives. A send counts when it is posted, and a receive when it completes, by its
// status; both under the call that posted it.

#pragma once

#include "client/mpi/backend/family.h"

namespace ranktap::mpi::RANKTAP_MPI {

[[gnu::always_inline]] inline Traffic MessageTo(int peer, const Communicator& communicator,
                                                MPI_Count count, MPI_Datatype type) {
  if (peer == MPI_PROC_NULL) [[unlikely]]
    return {};
  return {
      .sent_bytes = Bytes(count, type), .sent_messages = 1, .peer = communicator.WorldRank(peer)};
}

struct Send {
  static void Count(Call& call, const void*, auto count, MPI_Datatype type, int peer, int /*tag*/,
                    MPI_Comm comm, auto...) {
    call.Add(MessageTo(peer, Communicator::Of(comm), count, type));
  }
};

struct SendInit {
  static void Count(Call&, const void*, auto count, MPI_Datatype type, int peer, int /*tag*/,
                    MPI_Comm comm, MPI_Request* request) {
    Remember(*request, {.at_start = MessageTo(peer, Communicator::Of(comm), count, type),
                        .persistent = true});
  }
};

struct Recv {
  static int Run(Call& call, auto bare, void* buffer, auto count, MPI_Datatype type, int peer,
                 int tag, MPI_Comm comm, MPI_Status* given) {
    const Status status(given);
    const int error = bare(buffer, count, type, peer, tag, comm, status.get());
    if (error == MPI_SUCCESS) call.Add(TrafficIn(*status.get(), Request::Awaits::kMessage));
    return error;
  }
};

struct Irecv {
  static void Count(Call& call, void*, auto, MPI_Datatype, int peer, int /*tag*/, MPI_Comm,
                    MPI_Request* request) {
    // Receives from nobody may all share one handle.
    if (peer == MPI_PROC_NULL) return;
    Remember(*request,
             {.origin = call.origin(), .awaits = Request::Awaits::kMessage, .active = true});
  }
};

struct RecvInit {
  static void Count(Call&, void*, auto, MPI_Datatype, int peer, int /*tag*/, MPI_Comm,
                    MPI_Request* request) {
    if (peer == MPI_PROC_NULL) return;
    Remember(*request, {.awaits = Request::Awaits::kMessage, .persistent = true});
  }
};

struct Sendrecv {
  static int Run(Call& call, auto bare, const void* out, auto out_count, MPI_Datatype out_type,
                 int to, int out_tag, void* in, auto in_count, MPI_Datatype in_type, int from,
                 int in_tag, MPI_Comm comm, MPI_Status* given) {
    const Status status(given);
    const int error = bare(out, out_count, out_type, to, out_tag, in, in_count, in_type, from,
                           in_tag, comm, status.get());
    if (error != MPI_SUCCESS) return error;
    Send::Count(call, out, out_count, out_type, to, out_tag, comm);
    call.Add(TrafficIn(*status.get(), Request::Awaits::kMessage));
    return error;
  }
};

struct SendrecvReplace {
  static int Run(Call& call, auto bare, void* buffer, auto count, MPI_Datatype type, int to,
                 int out_tag, int from, int in_tag, MPI_Comm comm, MPI_Status* given) {
    const Status status(given);
    const int error = bare(buffer, count, type, to, out_tag, from, in_tag, comm, status.get());
    if (error != MPI_SUCCESS) return error;
    Send::Count(call, buffer, count, type, to, out_tag, comm);
    call.Add(TrafficIn(*status.get(), Request::Awaits::kMessage));
    return error;
  }
};

}  // namespace ranktap::mpi::RANKTAP_MPI
