// A healthy job with all that a program can tell: regions, epochs, marks, a value and its progress.
// An argument names one of each. It goes on until a file named "stop" appears.

#include <mpi.h>
#include <ranktap.h>
#include <unistd.h>

enum { kWords = 1000 };

static void Compute(const char* region, double seconds) {
  ranktap_begin(region);
  for (const double end = MPI_Wtime() + seconds; MPI_Wtime() < end;) continue;
  ranktap_end(region);
}

static void Exchange(int rank, int ranks) {
  static double out[kWords];
  static double in[kWords];
  ranktap_begin("halo");
  MPI_Sendrecv(out, kWords / (1 + rank % 2), MPI_DOUBLE, (rank + 1) % ranks, 0, in, kWords,
               MPI_DOUBLE, (rank + ranks - 1) % ranks, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  ranktap_end("halo");
}

int main(int argc, char** argv) {
  int rank = 0;
  int ranks = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const char* name = argc > 1 ? argv[1] : NULL;
  if (name) MPI_Comm_set_name(MPI_COMM_WORLD, name);

  ranktap_epoch_begin("warm-up");
  for (int step = 0, stop = 0; !stop; ++step) {
    if (step == 20) {
      ranktap_epoch_end("warm-up");
      ranktap_epoch_begin(name ? name : "production");
    }
    if (step % 200 == 30) ranktap_mark(name ? name : "checkpoint");
    ranktap_begin("step");
    Exchange(rank, ranks);
    Compute(name ? name : "relax", 0.004);
    ranktap_begin("output");
    usleep(12000);
    ranktap_end("output");
    stop = access("stop", F_OK) == 0;
    MPI_Allreduce(MPI_IN_PLACE, &stop, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    ranktap_end("step");
    ranktap_value(name ? name : "residual", (1.0 + rank) / (100 + step));
    ranktap_progress(step + 1, 20000);
  }
  return MPI_Finalize();
}
