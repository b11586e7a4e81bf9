// A family is the calls whose arguments mean the same. It is a struct with one of these:
//
//   static void Count(Call&, arguments...)         runs after the call has succeeded
//   static int Run(Call&, bare, arguments...)      makes the call itself
//   static int Intercept(CallKey, bare, arguments...)   the same, even while nothing is measured
//
// Counts are `auto`, so that one family serves the large-count forms too, and trailing arguments
// that it does not need are `auto...`, so that it serves the nonblocking ones.

#pragma once

#include <tuple>

#include "client/mpi/backend/communicator.h"
#include "client/mpi/backend/datatype.h"
#include "client/mpi/call.h"
#include "client/mpi/requests.h"

namespace ranktap::mpi::RANKTAP_MPI {

// A call that moves none of the program's data.
struct Timed {
  static void Count(Call& /*call*/, auto... /*arguments*/) {}
};

// The same, on the communicator that is its argument number `kIndex`.
template <size_t kIndex>
struct On {
  static void Count(Call& /*call*/, auto... /*arguments*/) {}
};

auto Last(auto... arguments) {
  return std::get<sizeof...(arguments) - 1>(std::tuple(arguments...));
}

// The program's status or, if it wants none, one of ours.
class Status {
 public:
  explicit Status(MPI_Status* given) : status_(given == MPI_STATUS_IGNORE ? &own_ : given) {}
  Status(const Status&) = delete;

  MPI_Status* get() const { return status_; }

 private:
  MPI_Status own_;
  MPI_Status* status_;
};

inline Traffic TrafficIn(const MPI_Status& status, Request::Awaits awaits) {
  if (awaits == Request::Awaits::kNothing || WasCancelled(status) ||
      status.MPI_SOURCE == MPI_PROC_NULL)
    return {};
  return {.received_bytes = BytesIn(status), .received_messages = 1};
}

inline void Remember(MPI_Request handle, const Request& request) {
  if (Request* entry = request_table.FindOrAdd(WordOf(handle))) *entry = request;
}

}  // namespace ranktap::mpi::RANKTAP_MPI
