// How a rank's library and an agent that observes the rank from outside keep out of each other's
// way. All of it can be seen without the right to read the rank's memory.
//
//   in the rank's /proc/PID/          means
//   no mapping of either name         the library has had nothing to count yet
//   kSegmentName, mapped and open     it counts, but no job has it yet, as during MPI_Init
//   kSegmentName, mapped and closed   an agent reads it; it has connected to ObserverAddress()
//   kUncountedName, mapped            it cannot count this MPI's calls

#pragma once

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstdio>

namespace ranktap::segment {

// The names of memfds.
inline constexpr char kSegmentName[] = "ranktap";
inline constexpr char kUncountedName[] = "ranktap-uncounted";

// Where the agent that observes this process listens, so there is at most one. It is abstract.
inline sockaddr_un ObserverAddress(pid_t pid) {
  sockaddr_un address{AF_UNIX};
  std::snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "ranktap-observer-%u-%d",
                getuid(), pid);
  return address;
}

}  // namespace ranktap::segment
