// How the rank library warns the user. The MPI wrappers, the region API and this folder use it.

#pragma once

namespace ranktap::record {

// Writes one line to stderr, past the program's own buffers.
[[gnu::format(printf, 1, 2)]] void Notice(const char* format, ...);

// For what holds on every rank alike: only the launcher's first process says it.
void NoticeForJob(const char* text);

}  // namespace ranktap::record
