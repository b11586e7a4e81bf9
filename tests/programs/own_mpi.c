// A program whose MPI is a part of it, so that it can be linked statically. It spends half its time
// there, until a file named "stop" appears.

#include <unistd.h>

static volatile int calls;

__attribute__((noinline)) int MPI_Barrier(int comm) {
  usleep(20000);
  return calls += comm;
}

int main(void) {
  while (access("stop", F_OK) != 0) {
    usleep(20000);
    MPI_Barrier(1);
  }
  return 0;
}
