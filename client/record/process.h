// The one segment of this process, its threads' recorders, and its dealings with the agent. The MPI
// wrappers and the region API start here to reach the calling thread's Recorder.
//
// Nothing happens until a first region or MPI_Init, so shells and launchers that inherit the
// preload are left alone. A forked child records nothing.

#pragma once

#include <atomic>
#include <string_view>

#include "client/record/arena.h"
#include "client/record/recorder.h"
#include "client/record/variables.h"

namespace ranktap::record {

// Initial-exec, so that reaching it is one load and never a call into the dynamic linker.
[[gnu::tls_model("initial-exec")]] inline constinit thread_local Recorder* t_recorder = nullptr;

// Set once RANKTAP_DISABLE has been looked at, and says so.
inline constinit std::atomic<bool> is_switched_off = false;

[[gnu::cold]] Recorder* AdoptThread();

// This thread's recorder, or null if the process cannot record.
inline Recorder* ThisRecorder() { return t_recorder != nullptr ? t_recorder : AdoptThread(); }

// Null if the process cannot record.
Arena* ThisArena();
ProcessState* ThisProcessState();

bool HasAgent();

// The steps of a rank's life.
void BeforeMpiInit();
void AfterMpiInit(int rank, int ranks, std::string_view mpi_library);
// The process has an MPI whose calls cannot be counted, so `ranktap run` may observe it at once.
void MarkUncounted();
void BeforeMpiAbort(int code);
void SetBetweenSessions(bool is_between);
void AfterMpiFinalize();

}  // namespace ranktap::record
