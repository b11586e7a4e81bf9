/* Nanoseconds for each of many barriers, for lines.py. Built with PAIRS, it times F instead. */

#include <mpi.h>
#include <x86intrin.h>

int begin(void) { return MPI_Init(NULL, NULL); }
int end(void) { return MPI_Finalize(); }

double each(void) {
  enum { kBatch = 2000 };
  const double start = MPI_Wtime();
  for (int i = 0; i < kBatch; ++i) {
#ifdef PAIRS
    __asm__ volatile("" : : "r"(__rdtsc()), "r"(__rdtsc()));
#else
    MPI_Barrier(MPI_COMM_SELF);
#endif
  }
  return (MPI_Wtime() - start) * 1e9 / kBatch;
}
