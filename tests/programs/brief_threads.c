// Does its work in threads that end before a sampler can find them.

#include <mpi.h>
#include <pthread.h>

static void* work(void* unused) {
  for (volatile int i = 0; i < 1000000; ++i) continue;
  return unused;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  for (const double end = MPI_Wtime() + 2; MPI_Wtime() < end;) {
    pthread_t thread = 0;
    work(NULL);
    if (pthread_create(&thread, NULL, work, NULL) == 0) pthread_join(thread, NULL);
  }
  return MPI_Finalize();
}
