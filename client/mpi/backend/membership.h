// Gives communicators, files and windows ids on which their members agree without talking, and
// counts their collectives, so that a collector can tell who is missing from one. The families (see
// family.h) call it when those are made and freed, and around collectives. A handle of any of the
// three goes by its WordOf().

#pragma once

#include "client/mpi/backend/library.h"
#include "client/mpi/call.h"
#include "client/mpi/handle_table.h"
#include "client/segment/waits.h"

namespace ranktap::mpi::RANKTAP_MPI {

// It is only searched before a call, so a handle that is not valid does no harm.
inline constinit HandleTable<segment::Membership> memberships;

// After MPI_Init.
void JoinTheWorld();
// For one that has just been made by a collective on `parent` or, if that is null, in another way.
void Join(MPI_Comm made, MPI_Comm parent);
// The same for what has the members of `parent`: a file, a window, or a copy that need not be
// ready.
void JoinCopy(uint64_t made, MPI_Comm parent, Function maker);
void Leave(uint64_t handle);
// Tells the agent that from now on a wait may be for a process of another job.
void MeetOutsiders();

// Before a collective. Null for a handle that we do not know.
inline segment::Membership* Arrive(uint64_t handle, Call call) {
  segment::Membership* membership = memberships.Find(handle);
  if (membership == nullptr) [[unlikely]]
    return nullptr;
  const uint64_t number = membership->collectives + 1;
  membership->collectives = number;
  membership->calls[number % membership->calls.size()] = static_cast<uint32_t>(call.address());
  return membership;
}

// After one from which no rank returns until all have come.
[[gnu::cold]] void Sample(segment::Membership& membership);

}  // namespace ranktap::mpi::RANKTAP_MPI
