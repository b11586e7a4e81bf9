// Pretends to work on a GPU, with CUDA's runtime linked into it as nvcc does by default. It goes on
// until the file `stop` is there. See stand_in_nvml.cc.
//   on_gpu WAY DEVICE_OF_RANK_0 ... [MILLISECONDS_ON_THE_LAST_RANK'S_GPU]
// WAY is how it waits: spin, sleep, hang or none.

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double kernel_ends;
static int sleeps;

__attribute__((noinline)) static void work_until(double end) {
  while (now() < end) continue;
}

__attribute__((noinline)) int cudaDeviceSynchronize(void) {
  if (sleeps) usleep((useconds_t)((kernel_ends - now()) * 1e6));
  work_until(kernel_ends);
  return 0;
}

static void use_device(const char* number) {
  char name[4096];
  snprintf(name, sizeof name, "%s.%s", getenv("STAND_IN_GPUS"), number);
  FILE* users = fopen(name, "a");
  fprintf(users, "%d\n", getpid());
  fclose(users);
}

int main(int argc, char** argv) {
  int rank = 0;
  int ranks = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int is_last = rank == ranks - 1;
  use_device(argv[2 + rank]);
  sleeps = strcmp(argv[1], "sleep") == 0;
  double kernel = is_last && argc > 2 + ranks ? atof(argv[2 + ranks]) / 1e3 : 0.015;
  if (strcmp(argv[1], "hang") == 0 && is_last) kernel = 1000;
  if (strcmp(argv[1], "none") == 0) kernel = 0;
  if (is_last) fclose(fopen("started", "w"));

  const double start = now();
  double waited = 0;
  for (int stops = 0; !stops;) {
    work_until(now() + 0.005);
    const double launched = now();
    kernel_ends = launched + kernel;
    if (kernel > 0) cudaDeviceSynchronize();  // synchronise
    waited += now() - launched;
    stops = access("stop", F_OK) == 0;
    MPI_Allreduce(MPI_IN_PLACE, &stops, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  }
  if (is_last) printf("%f\n", waited / (now() - start));
  return MPI_Finalize();
}
