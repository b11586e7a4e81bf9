// Gives communicators ids on which their members agree without talking, and counts their
// collectives, so that a collector can tell who is missing from one. The families (see family.h)
// call it when communicators are made and freed, and around collectives.

#pragma once

#include "client/mpi/backend/library.h"
#include "client/mpi/function.h"
#include "client/mpi/handle_table.h"
#include "client/segment/waits.h"

namespace ranktap::mpi::RANKTAP_MPI {

// It is only searched before a call, so a handle that is not valid does no harm.
inline constinit HandleTable<segment::Membership> memberships;

// After MPI_Init.
void JoinTheWorld();
// For one that has just been made by a collective on `parent` or, if that is null, in another way.
void Join(MPI_Comm made, MPI_Comm parent);
// The same for a copy, which need not be ready yet.
void JoinCopy(MPI_Comm made, MPI_Comm parent);
void Leave(MPI_Comm comm);
// Tells the agent that from now on a wait may be for a process of another job.
void MeetOutsiders();

// Before a collective. Null for a communicator that we do not know.
inline segment::Membership* Arrive(MPI_Comm comm, Function function) {
  segment::Membership* membership = memberships.Find(WordOf(comm));
  if (membership == nullptr) [[unlikely]]
    return nullptr;
  membership->collectives = membership->collectives + 1;
  membership->functions = membership->functions << 16 | static_cast<uint16_t>(function);
  return membership;
}

// After one from which no rank returns until all have come.
[[gnu::cold]] void Sample(segment::Membership& membership);

}  // namespace ranktap::mpi::RANKTAP_MPI
