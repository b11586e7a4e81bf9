// What is remembered of a request between the calls that make, start and complete it. The families
// that make requests add entries, and those in completion.h use them.

#pragma once

#include <cstdint>

#include "client/mpi/backend/library.h"
#include "client/mpi/call.h"
#include "client/mpi/handle_table.h"

namespace ranktap::mpi::RANKTAP_MPI {

// What a status will tell.
enum class Awaits : uint8_t {
  kNothing,
  kMessage,
  kExchange,  // The receiving half of MPI_Isendrecv.
  kRead,
  kWrite,
};

struct Request : segment::Pending {
  bool IsKnown() const { return active || persistent; }

  Call::Origin origin{};
  Awaits awaits = Awaits::kNothing;
  bool active = false;
  bool persistent = false;
  // What each start of a persistent request moves, or what an exchange has room for.
  Traffic planned;
};

inline constinit HandleTable<Request> request_table;

// Null for a request that is complete already and shares its handle with others.
inline Request* EntryFor(MPI_Request handle) {
  return IsShared(handle) ? nullptr : request_table.FindOrAdd(WordOf(handle));
}

inline Request* KnownEntry(MPI_Request handle) {
  return IsShared(handle) ? nullptr : request_table.Find(WordOf(handle));
}

// For a request that the call has just set going.
inline Request* RememberActive(Call call, MPI_Request handle, Awaits awaits) {
  Request* request = EntryFor(handle);
  if (request == nullptr) [[unlikely]]
    return nullptr;
  request->origin = call.origin();
  request->awaits = awaits;
  request->role = segment::Role::kUnknown;
  request->is_pending = request->active = true;
  request->persistent = false;
  return request;
}

inline Request* RememberPersistent(Call call, MPI_Request handle, const Traffic& each_start,
                                   Awaits awaits = Awaits::kNothing) {
  Request* request = EntryFor(handle);
  if (request != nullptr) *request = {{}, call.origin(), awaits, false, true, each_start};
  return request;
}

inline Traffic TrafficIn(const MPI_Status& status, Awaits awaits) {
  if (awaits == Awaits::kNothing) return {};
  if (awaits == Awaits::kRead) return {.received_bytes = BytesIn(status), .is_bulk = true};
  if (awaits == Awaits::kWrite) return {.sent_bytes = BytesIn(status), .is_bulk = true};
  if (WasCancelled(status) || status.MPI_SOURCE == MPI_PROC_NULL) [[unlikely]]
    return {};
  return {.received_bytes = BytesIn(status), .receives_message = true};
}

}  // namespace ranktap::mpi::RANKTAP_MPI
