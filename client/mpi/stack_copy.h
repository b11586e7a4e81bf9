// Answers the agent's request for a copy of the main thread's stack; see segment/stack_copy.h.
// Call::Timer calls it when the call that was asked about has returned.

#pragma once

#include "client/record/recorder.h"

namespace ranktap::mpi {

// On the thread that has opened MPI. Until then the agent asks for nothing.
void OfferStackCopies();

[[gnu::cold]] void CopyStack(record::Recorder& recorder, uintptr_t call);

}  // namespace ranktap::mpi
