// Ranks that stand where their callers are hard to tell. Tests find lines by their comments.
#include <mpi.h>
#include <poll.h>

#include <mutex>

namespace {

// Its room still holds the return addresses of an earlier, deeper call.
[[gnu::noinline]] void Nap(int milliseconds) {
  [[maybe_unused]] volatile char room[1024];
  poll(nullptr, 0, milliseconds);  // napping
}

[[gnu::noinline]] void Earlier() { Nap(0); }

struct Task {
  virtual ~Task() = default;
  virtual void Run() {
    Earlier();
    Nap(-1);  // later
  }
};

}  // namespace

// Optimised, both are jumps, so they return to the same place.
[[gnu::noinline]] void Meet(int rank, int* word) {
  rank == 2 ? MPI_Barrier(MPI_COMM_WORLD) : MPI_Bcast(word, 1, MPI_INT, 0, MPI_COMM_WORLD);
}

int main(int argc, char** argv) {
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Barrier(MPI_COMM_WORLD);
  std::mutex mutex;
  const std::lock_guard<std::mutex> first(mutex);
  Task task;
  Task* volatile unknown = &task;
  if (rank == 0) mutex.lock();    // locking
  if (rank == 1) unknown->Run();  // running
  Meet(rank, &argc);
  return MPI_Finalize();
}
