// The families (see family.h) that wrappers.cc uses for sends and receives. A send counts when it
// is posted. A receive counts when it completes, by its status. Both count under the call that
// posted them.

#pragma once

#include "client/mpi/backend/family.h"

namespace ranktap::mpi::RANKTAP_MPI {

inline Traffic MessageTo(int peer, MPI_Comm comm, MPI_Count count, MPI_Datatype type) {
  if (peer == MPI_PROC_NULL) [[unlikely]]
    return {};
  return {.sent_bytes = Bytes(count, type),
          .sends_message = true,
          .peer = Communicator::WorldRank(comm, peer)};
}

using Sending = Between<On<5>, 3, kAbsent>;
using Receiving = Between<On<5>, kAbsent, 3>;

struct Send : Sending {
  static void Count(Call call, const void*, auto count, MPI_Datatype type, int peer, int /*tag*/,
                    MPI_Comm comm, auto...) {
    if (peer != MPI_PROC_NULL) [[likely]]
      call.Add(MessageTo(peer, comm, count, type));
  }
};

struct SendInit : Deferred<Sending> {
  static void Count(Call call, const void* buffer, auto count, MPI_Datatype type, int peer, int tag,
                    MPI_Comm comm, MPI_Request* request) {
    Describe(call, RememberPersistent(call, *request, MessageTo(peer, comm, count, type)), buffer,
             count, type, peer, tag, comm);
  }
};

struct Iflush {
  static void Count(Call call, auto... arguments) {
    RememberActive(call, *Last(arguments...), Awaits::kNothing);
  }
};

using Probe = Between<On<2>, kAbsent, 0>;

struct Iprobe : Probe, Polls<Role::kProbing, 3> {
  static constexpr Role kRole = Role::kProbing;
};

// A matched receive names a message, not a communicator.
struct Mrecv {
  static void Count(Call call, auto... arguments) {
    call.Add(TrafficIn(*Last(arguments...), Awaits::kMessage));
  }
};

struct Imrecv {
  static void Count(Call call, auto... arguments) {
    RememberActive(call, *Last(arguments...), Awaits::kMessage);
  }
};

struct Recv : Receiving {
  static void Count(Call call, auto... arguments) { Mrecv::Count(call, arguments...); }
};

inline Awaits MessageFrom(int peer) {
  return peer == MPI_PROC_NULL ? Awaits::kNothing : Awaits::kMessage;
}

struct Irecv : Deferred<Receiving> {
  static void Count(Call call, auto... arguments) {
    Describe(call, RememberActive(call, *Last(arguments...), MessageFrom(Nth<3>(arguments...))),
             arguments...);
  }
};

struct RecvInit : Deferred<Receiving> {
  static void Count(Call call, auto... arguments) {
    Describe(call,
             RememberPersistent(call, *Last(arguments...), {}, MessageFrom(Nth<3>(arguments...))),
             arguments...);
  }
};

// The receiving half of an exchange, blocking or not.
inline void Receive(Call call, int /*from*/, MPI_Count, MPI_Datatype, const MPI_Status* status) {
  Mrecv::Count(call, status);
}

inline void Receive(Call call, int from, MPI_Count count, MPI_Datatype type,
                    const MPI_Request* handle) {
  Request* request =
      RememberActive(call, *handle, from == MPI_PROC_NULL ? Awaits::kNothing : Awaits::kExchange);
  if (request == nullptr) return;
  request->role = Role::kExchange;
  request->partners = call.partners();
  if (from != MPI_PROC_NULL)
    request->planned = {.received_bytes = Bytes(count, type), .receives_message = true};
}

struct Sendrecv : Between<On<10>, 3, 8> {
  static void Count(Call call, const void*, auto out_count, MPI_Datatype out_type, int to,
                    int /*tag*/, void*, auto in_count, MPI_Datatype in_type, int from, int /*tag*/,
                    MPI_Comm comm, auto status_or_request) {
    Send::Count(call, nullptr, out_count, out_type, to, 0, comm);
    Receive(call, from, in_count, in_type, status_or_request);
  }
};

struct SendrecvReplace : Between<On<7>, 3, 5> {
  static void Count(Call call, void* buffer, auto count, MPI_Datatype type, int to, int tag,
                    auto... rest) {
    Sendrecv::Count(call, buffer, count, type, to, tag, buffer, count, type, rest...);
  }
};

// All the partitions make one message, whose size both sides must state alike.

struct PsendInit : On<6> {
  static void Count(Call call, const void*, int partitions, MPI_Count count, MPI_Datatype type,
                    int peer, int /*tag*/, MPI_Comm comm, MPI_Info, MPI_Request* request) {
    RememberPersistent(call, *request, MessageTo(peer, comm, partitions * count, type));
  }
};

struct PrecvInit : On<6> {
  static void Count(Call call, void*, int partitions, MPI_Count count, MPI_Datatype type, int peer,
                    int /*tag*/, MPI_Comm, MPI_Info, MPI_Request* request) {
    RememberPersistent(call, *request,
                       {.received_bytes = Bytes(partitions * count, type),
                        .receives_message = peer != MPI_PROC_NULL});
  }
};

}  // namespace ranktap::mpi::RANKTAP_MPI
