// All MPI goes through one wrapper, until a file named "stop" appears. Rank 0 waits in it three
// times as long for the pressure as for the velocity. With an argument, it runs as a coroutine.

#include <mpi.h>
#include <stdlib.h>
#include <ucontext.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static int rank;
static volatile int stop;

APART static void global_or(int* flag) {
  MPI_Allreduce(MPI_IN_PLACE, flag, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);  // reduces
  stop |= *flag;
}

// The compiler makes a copy of this line for each caller.
static inline __attribute__((always_inline)) void meet(void) {
  MPI_Barrier(MPI_COMM_WORLD);  // meets
  stop |= 0;                    // Or the call would become a jump.
}

APART static void solve_pressure(int* flag) {
  usleep(rank * 15000);
  global_or(flag);  // pressure
  meet();
}

APART static void solve_velocity(int* flag) {
  usleep(rank * 5000);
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
  return MPI_Finalize();
}
