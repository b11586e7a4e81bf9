// A leader rank's part in the tree that merges windows: it carries bytes, unread, between its agent
// and other nodes' leaders (see client/segment/mail.h). lifetime.cc and backend.cc set it going.
//
// The bytes travel on a private communicator, so the program cannot meet them, and through the bare
// functions, so they are in no count. No receive stays posted: each would slow all of MPICH's
// matching.

#pragma once

#include "client/mpi/backend/library.h"

namespace ranktap::mpi::RANKTAP_MPI {

// Collective over `comm`. Picks a leader on each node, among the ranks that have an agent and are
// in no tree yet. False if `comm` is not an intracommunicator.
bool PlantTree(MPI_Comm comm);

// Moves what can be moved at once. A leader calls it from inside the program's own MPI calls, when
// its agent has rung.
[[gnu::cold]] void CarryMail();

}  // namespace ranktap::mpi::RANKTAP_MPI
