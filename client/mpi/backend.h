// The interface to a back end: the wrappers and other code in backend/, compiled for one ABI.
// dispatch.cc picks the one that suits the process, and the region API reduces over ranks with it.

#pragma once

#include <string_view>

namespace ranktap::mpi {

// One rank's part of something that ranks merge. Empty bytes say that a rank has failed.
class Combiner {
 public:
  virtual void Start(int rank) = 0;
  // Valid until the next call.
  virtual std::string_view Bytes() = 0;
  // Some other ranks' part or, in the end, the whole.
  virtual void Take(std::string_view bytes, bool is_whole) = 0;

 protected:
  ~Combiner() = default;
};

// Communicators are Fortran handles, or -1 for none. Those that take one are collective, and are
// false if it is no intracommunicator.
struct Backend {
  // Given "PMPI_Send", the wrapper for that function, or null.
  void* (*wrapper_of)(const char* symbol);
  bool (*is_running)();
  // Over `comm` or, if that is null or none, over `fallback`, or else the world.
  bool (*combine)(int comm, int fallback, Combiner& combiner);
  bool (*plant_tree)(int comm);
};

// The same back end, compiled for each ABI.
namespace open_mpi {
[[gnu::visibility("hidden")]] extern const Backend kBackend;
}
namespace mpich {
[[gnu::visibility("hidden")]] extern const Backend kBackend;
}
namespace standard {
[[gnu::visibility("hidden")]] extern const Backend kBackend;
}

// Null outside MPI's lifetime, and for an MPI that we do not know.
const Backend* RunningBackend();

}  // namespace ranktap::mpi
