// A family is the calls whose arguments mean the same. It is a struct with one of these:
//
//   static void Count(Call, arguments...)              runs after the call has succeeded
//   static int Run(Call, bare, arguments...)           makes the call itself
//   static int Intercept(CallKey, bare, arguments...)   the same, even while nothing is measured
//
// If it derives from On<N>, a call that succeeds is first charged to the communicator that is its
// argument number N.
//
// Counts are `auto`, so that one family serves the large-count forms too, and trailing arguments
// that it does not need are `auto...`, so that it serves the nonblocking ones.

#pragma once

#include <tuple>

#include "client/mpi/backend/communicator.h"
#include "client/mpi/backend/datatype.h"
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
  static void Charge(Call call, auto... arguments) {
    const MPI_Comm comm = Nth<kIndex>(arguments...);
    call.Charge(WordOf(comm), Communicator::generation(),
                [comm]() -> const CommunicatorLabel& { return Communicator::Of(comm).label; });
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
struct Posted : Family {
  static void Count(Call call, auto... arguments) {
    Family::Count(call, arguments...);
    RememberActive(call, *Last(arguments...), Awaits::kNothing);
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
