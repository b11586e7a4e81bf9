// The families (see family.h) that wrappers.cc uses for one-sided calls. They count on the origin
// rank alone, when they are issued: a message for each way that data goes.

#pragma once

#include <type_traits>

#include "client/mpi/backend/family.h"
#include "client/mpi/backend/windows.h"

namespace ranktap::mpi::RANKTAP_MPI {

// Makes a window, its last argument, on its argument number `kComm`.
template <size_t kComm>
struct MakesWindow : Together<On<kComm>> {
  static void Count(Call /*call*/, auto... arguments) {
    JoinCopy(WordOf(*Last(arguments...)), Nth<kComm>(arguments...), Function::Win_create);
    MeetWindow(*Last(arguments...), Nth<kComm>(arguments...));
  }
};

struct WinFree : Closes {
  static int Run(Call call, auto bare, MPI_Win* window) {
    if (window != nullptr) ForgetWindow(*window);
    return Closes::Run(call, bare, window);
  }
};

// A call that may wait for the target that is its argument number `kTarget`. The window comes last,
// or before a request.
template <size_t kTarget>
struct Targets : Timed {
  static constexpr Role kRole = Role::kTarget;

  template <class... Arguments>
  static constexpr bool kMakesRequest =
      std::is_same_v<decltype(Last(Arguments()...)), MPI_Request*>;

  static MPI_Win WindowIn(auto... arguments) {
    return Nth<sizeof...(arguments) - (kMakesRequest<decltype(arguments)...> ? 2 : 1)>(
        arguments...);
  }

  static void Announce(Call call, Function /*function*/, auto... arguments) {
    call.partners().communicator = WordOf(WindowIn(arguments...));
    call.partners().to.peer = Nth<kTarget>(arguments...);
  }
};

// One that moves `Rule::Moved(arguments...)`.
template <size_t kTarget, class Rule>
struct Accesses : Targets<kTarget> {
  static void Count(Call call, auto... arguments) {
    const int target = Nth<kTarget>(arguments...);
    if (target == MPI_PROC_NULL) return;
    call.AddAtTarget(WorldRankOfTarget(Accesses::WindowIn(arguments...), target),
                     Rule::Moved(arguments...));
    if constexpr (Accesses::template kMakesRequest<decltype(arguments)...>) {
      if (Request* request = RememberActive(call, *Last(arguments...), Awaits::kNothing)) {
        request->role = Role::kTarget;
        request->partners = call.partners();
      }
    }
  }
};

struct Outwards {
  static Traffic Moved(const void*, auto count, MPI_Datatype type, auto...) {
    return {.sent_bytes = Bytes(count, type), .sends_message = true};
  }
};

struct Inwards {
  static Traffic Moved(void*, auto count, MPI_Datatype type, auto...) {
    return {.received_bytes = Bytes(count, type), .receives_message = true};
  }
};

struct BothWays {
  static Traffic Moved(const void*, auto out_count, MPI_Datatype out_type, void*, auto in_count,
                       MPI_Datatype in_type, int /*target*/, MPI_Aint, auto, MPI_Datatype,
                       MPI_Op op, auto...) {
    const bool sends = op != MPI_NO_OP;
    return {sends ? Bytes(out_count, out_type) : 0, Bytes(in_count, in_type), sends, true};
  }
};

struct OneBothWays {
  static Traffic Moved(const void* out, void* in, MPI_Datatype type, int target, MPI_Aint place,
                       MPI_Op op, MPI_Win) {
    return BothWays::Moved(out, 1, type, in, 1, type, target, place, 1, type, op);
  }
};

struct TwoOutOneIn {
  static Traffic Moved(const void*, const void* /*compared*/, void*, MPI_Datatype type, auto...) {
    return {Bytes(2, type), Bytes(1, type), true, true};
  }
};

using Put = Accesses<3, Outwards>;
using Get = Accesses<3, Inwards>;
using GetAccumulate = Accesses<6, BothWays>;
using FetchAndOp = Accesses<3, OneBothWays>;
using CompareAndSwap = Accesses<4, TwoOutOneIn>;

}  // namespace ranktap::mpi::RANKTAP_MPI
