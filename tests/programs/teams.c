// teams WAY SECONDS. Two threads share the work of each step, in the way named. They are OpenMP's,
// except for "sleeping" and "spinning", which are uneven plain threads that wait as they are
// called.

#include <mpi.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define APART __attribute__((noinline))
#define IS(name) (strcmp(way, name) == 0)

static const char* way;
static pthread_barrier_t barrier;
static atomic_int arrivals;
static atomic_int stop;

static double cpu_time(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

APART static void work(double seconds) {
  for (const double end = cpu_time() + seconds; cpu_time() < end;)
    for (volatile int i = 0; i < 20000; ++i) continue;
}

APART static void share_out(double first, double second) {
#pragma omp parallel for num_threads(2) schedule(static)
  for (int i = 0; i < 2; ++i) work(i == 0 ? first : second);
  stop |= 0;  // Or the call would become a jump.
}

APART static void sort_alone(void) {
  work(0.04);
  stop |= 0;
}

static void meet(void) {
  if (IS("sleeping")) pthread_barrier_wait(&barrier);
  if (!IS("spinning")) return;
  for (const int all = (arrivals++ / 2 + 1) * 2; arrivals < all;) __builtin_ia32_pause();
}

APART static void* relax(void* unused) {
  for (meet(); !stop; meet()) {
    work(0.04);
    meet();
  }
  return unused;
}

int main(int argc, char** argv) {
  int level = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
  way = argv[1];
  const int is_plain = IS("sleeping") || IS("spinning");
  pthread_t other = 0;
  pthread_barrier_init(&barrier, NULL, 2);
  if (is_plain) pthread_create(&other, NULL, relax, NULL);
  for (const double end = MPI_Wtime() + strtod(argv[2], NULL); MPI_Wtime() < end;) {
    if (IS("even")) share_out(0.02, 0.02);
    if (IS("uneven")) share_out(0.004, 0.04);
    if (IS("serial")) share_out(0.004, 0.004), sort_alone();
    if (is_plain) meet(), work(0.006), meet();
    MPI_Barrier(MPI_COMM_SELF);
  }
  stop = 1;
  if (is_plain) meet(), pthread_join(other, NULL);
  return MPI_Finalize();
}
