// All MPI goes through one wrapper, until a file named "stop" appears. Rank 0 waits in it three
// times as long for the pressure as for the velocity. With an argument, it runs as a coroutine.
// A file named "hang" stops rank 1 for good.

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static int rank;
static volatile int stop;
static double waited[2];  // For the pressure, and in all.

APART static void global_or(int* flag) {
  waited[1] -= MPI_Wtime();
  MPI_Allreduce(MPI_IN_PLACE, flag, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);  // reduces
  waited[1] += MPI_Wtime();
  stop |= *flag;
}

// The compiler makes a copy of this line for each caller.
static inline __attribute__((always_inline)) void meet(void) {
  MPI_Barrier(MPI_COMM_WORLD);  // meets
  stop |= 0;                    // Or the call would become a jump.
}

APART static void solve_pressure(int* flag) {
  usleep(rank * 15000);
  waited[0] -= waited[1];
  global_or(flag);  // pressure
  waited[0] += waited[1];
  meet();
}

APART static void solve_velocity(int* flag) {
  usleep(rank * 5000);
  if (rank == 1 && access("hang", F_OK) == 0) pause();
  global_or(flag);  // velocity
  meet();
}

static void run(void) {
  while (!stop) {
    int flag = 0;
    solve_pressure(&flag);  // first
    flag = access("stop", F_OK) == 0;
    solve_velocity(&flag);  // second
  }
}

int main(int argc, char** argv) {
  enum { kStackBytes = 1 << 20 };
  static ucontext_t outer;
  static ucontext_t inner;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (argc == 1) run();
  getcontext(&inner);
  inner.uc_stack = (stack_t){.ss_sp = malloc(kStackBytes), .ss_size = kStackBytes};
  inner.uc_link = &outer;
  makecontext(&inner, run, 0);
  if (argc > 1) swapcontext(&outer, &inner);
  free(inner.uc_stack.ss_sp);
  if (rank == 0) printf("%g\n", waited[0] / waited[1]);
  return MPI_Finalize();
}
