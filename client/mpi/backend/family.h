// The building blocks of families. A family says how to count a group of MPI calls whose arguments
// mean the same. calls.inc gives each call its family, and wrappers.cc makes a wrapper from the
// two. A family is a struct with one of these:
//
//   static void Count(Call, arguments...)              runs after the call has succeeded
//   static int Run(Call, bare, arguments...)           makes the call itself
//   static int Intercept(CallKey, bare, arguments...)   the same, even while nothing is measured
//
// If it derives from On<N>, a call that succeeds is first charged to the communicator that is its
// argument number N.
//
// To say whom it waits for, it has a `kRole`, and an Announce(Call, Function, arguments...) that
// runs before the call and so may trust no argument.
//
// Counts are `auto`, so that one family serves the large-count forms too, and trailing arguments
// that it does not need are `auto...`, so that it serves the nonblocking ones.

#pragma once

#include <tuple>

#include "client/mpi/backend/communicator.h"
#include "client/mpi/backend/datatype.h"
#include "client/mpi/backend/membership.h"
#include "client/mpi/backend/requests.h"
#include "client/mpi/call.h"

namespace ranktap::mpi::RANKTAP_MPI {

template <size_t kIndex>
auto Nth(auto... arguments) {
  return std::get<kIndex>(std::tuple(arguments...));
}

auto Last(auto... arguments) { return Nth<sizeof...(arguments) - 1>(arguments...); }

// A call that moves none of the program's data.
struct Timed {
  static void Count(Call /*call*/, auto... /*arguments*/) {}
};

template <size_t kIndex>
struct On : Timed {
  static MPI_Comm CommIn(auto... arguments) { return Nth<kIndex>(arguments...); }

  static void Charge(Call call, auto... arguments) {
    const MPI_Comm comm = Nth<kIndex>(arguments...);
    call.Charge(WordOf(comm), Communicator::generation(),
                [comm]() -> const CommunicatorLabel& { return Communicator::Of(comm).label; });
  }
};

using segment::Role;

template <class Family>
constexpr Role RoleOf() {
  if constexpr (requires { Family::kRole; }) return Family::kRole;
  return Role::kUnknown;
}

// For an argument that a family does not have.
inline constexpr size_t kAbsent = SIZE_MAX;

// A family that sends to its argument number `kTo` and receives from `kFrom`. Each has its tag
// next.
template <class Family, size_t kTo, size_t kFrom>
struct Between : Family {
  static constexpr Role kRole = kTo == kAbsent     ? Role::kReceive
                                : kFrom == kAbsent ? Role::kSend
                                                   : Role::kExchange;

  static void Announce(Call call, Function /*function*/, auto... arguments) {
    Describe(call.partners(), arguments...);
  }

  static void Describe(segment::Partners& partners, auto... arguments) {
    partners.communicator = WordOf(Family::CommIn(arguments...));
    if constexpr (kTo != kAbsent)
      partners.to.Set(Nth<kTo>(arguments...), Nth<kTo + 1>(arguments...));
    if constexpr (kFrom != kAbsent)
      partners.from.Set(Nth<kFrom>(arguments...), Nth<kFrom + 1>(arguments...));
  }
};

// A call that returns at once, and sets its argument number `kFlag` to zero if it found nothing.
template <Role kWay, size_t kFlag>
struct Polls {
  static constexpr Role kRole = kWay;

  static bool HasFound(auto... arguments) { return *Nth<kFlag>(arguments...) != 0; }
};

// A poll for something whose partners are not known.
template <size_t kFlag>
struct Polled : Timed, Polls<Role::kProbing, kFlag> {
  static void Announce(Call call, Function /*function*/, auto... /*arguments*/) {
    call.partners().communicator = 0;
  }
};

// A family that all members of its communicator call.
template <class Family>
struct Together : Family {
  static constexpr Role kRole = Role::kCollective;

  static void Announce(Call call, Function /*function*/, auto... arguments) {
    call.partners().communicator = WordOf(Family::CommIn(arguments...));
    call.membership() = Arrive(WordOf(Family::CommIn(arguments...)), call);
  }
};

// Its argument number `kIndex` is a file or a window, which stands for the communicator.
template <size_t kIndex, class Family>
struct Through : Family {
  static auto CommIn(auto... arguments) { return Nth<kIndex>(arguments...); }
};

// A collective of all who share that file or window.
template <size_t kIndex, class Family = Timed>
using ByAll = Together<Through<kIndex, Family>>;

struct ThroughPointer {
  template <class Handle>
  static Handle CommIn(Handle* handle) {
    return handle == nullptr ? Handle{} : *handle;
  }
};

// Closes a file or frees a window, which others may keep it waiting for.
struct Closes : Together<ThroughPointer> {
  static int Run(Call /*call*/, auto bare, auto* handle) {
    const uint64_t word = WordOf(CommIn(handle));
    const segment::Membership* membership = memberships.Find(word);
    const uint64_t id = membership == nullptr ? 0 : uint64_t{membership->id};
    const int error = bare(handle);
    // Another thread may have been given the handle already.
    if (error == MPI_SUCCESS && id != 0 && membership->id == id) Leave(word);
    return error;
  }
};

// A collective from which no rank returns until all have come.
template <class Family>
struct Synchronous : Family {
  static void Announce(Call call, Function function, auto... arguments) {
    Family::Announce(call, function, arguments...);
    if (IsSampled(call)) [[unlikely]]
      call.InsistOnTiming();
  }

  static void Count(Call call, auto... arguments) {
    Family::Count(call, arguments...);
    if (IsSampled(call) && call.is_counted()) [[unlikely]]
      Sample(*call.membership());
  }

  static bool IsSampled(Call call) {
    const segment::Membership* membership = call.membership();
    return membership != nullptr && membership->collectives >= membership->next_sample;
  }
};

// A family whose last argument is a request that it makes. It is the request that waits.
template <class Family>
struct Deferred : Family {
  static constexpr Role kRole = Role::kNothing;

  static void Announce(Call call, Function function, auto... arguments) {
    if constexpr (RoleOf<Family>() == Role::kCollective)
      Family::Announce(call, function, arguments...);
  }

  static void Describe(Call call, Request* request, auto... arguments) {
    if (request == nullptr) return;
    request->role = RoleOf<Family>();
    if constexpr (requires { Family::Describe(request->partners, arguments...); }) {
      Family::Describe(request->partners, arguments...);
    } else if constexpr (RoleOf<Family>() == Role::kCollective) {
      request->partners.communicator = call.partners().communicator;
      request->sequence =
          call.membership() == nullptr ? 0 : uint64_t{call.membership()->collectives};
    }
  }
};

// Does what a family asks for after a success.
template <class Family>
void Account(Call call, auto... arguments) {
  if constexpr (requires { Family::Charge(call, arguments...); })
    Family::Charge(call, arguments...);
  Family::Count(call, arguments...);
}

// The nonblocking form of a family whose traffic is known when it is posted.
template <class Family>
struct Nonblocking : Deferred<Family> {
  static void Count(Call call, auto... arguments) {
    Family::Count(call, arguments...);
    Deferred<Family>::Describe(call, RememberActive(call, *Last(arguments...), Awaits::kNothing),
                               arguments...);
  }
};

// A family that counts by the status in its last argument. If the program wants none, MPI and the
// family are given one of ours.
template <class Family>
struct WithStatus : Family {
  static int Run(Call call, auto bare, auto... arguments) {
    MPI_Status own;
    std::tuple all(arguments...);
    MPI_Status*& status = std::get<sizeof...(arguments) - 1>(all);
    if (status == MPI_STATUS_IGNORE) status = &own;
    const int error = std::apply(bare, all);
    if (error == MPI_SUCCESS) [[likely]]
      std::apply([&](auto... used) { Account<Family>(call, used...); }, all);
    return error;
  }
};

}  // namespace ranktap::mpi::RANKTAP_MPI
