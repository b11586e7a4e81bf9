// The Python script that a rank runs, if it runs one. A call that comes from mpi4py is counted at
// the script's own line. Call uses this for its keys, and never takes the GIL for it.

#pragma once

#include <atomic>
#include <cstdint>
#include <span>

#include "client/interpreter/layout.h"
#include "client/mpi/function.h"
#include "client/record/recorder.h"

namespace ranktap::mpi::script {

// Looks for an interpreter. When MPI is first opened.
void MeetInterpreter();

// Where mpi4py's code lies. Empty until it has been seen to call, and for an unknown interpreter.
// Relaxed: a thread that misses them takes the slow way, to MeetCaller().
inline constinit std::atomic<uintptr_t> bindings_start{0};
inline constinit std::atomic<uintptr_t> bindings_bytes{0};

inline bool IsFromBindings(CallKey key) {
  return key.site() - bindings_start.load(std::memory_order_relaxed) <
         bindings_bytes.load(std::memory_order_relaxed);
}

// For a site that is new. Returns whether it is in mpi4py, and lines can be read.
bool MeetCaller(uintptr_t site);

// The same function, from the line that this thread is at; or `key` itself if it is at none.
CallKey KeyOfLine(CallKey key);

// No code lies at such a site.
inline bool IsLine(uintptr_t site) { return site >> 47 != 0; }

// The first time, this thread must still be at that line.
record::Site SiteOfLine(uintptr_t site);

// This thread's frames, the innermost first, each with its id. Returns how many.
size_t CopyFrames(std::span<interpreter::RawFrame> into, uint64_t* ids);

}  // namespace ranktap::mpi::script
