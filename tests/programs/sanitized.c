// For a sanitizer. With OWN_OPTIONS it sets that up by itself, as MPI programs often do.

#include <mpi.h>
#include <stdlib.h>

#ifdef OWN_OPTIONS
const char* __asan_default_options(void) { return "detect_leaks=0"; }
#endif

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Barrier(MPI_COMM_WORLD);
  volatile char* block = malloc(1);
  block[argc - 1] = 1;  // With an argument, this is a fault to be found.
  free((void*)block);
  return MPI_Finalize();
}
