/* Has callgrind count each hot path on its own, once it is warm. Run it on one rank. */

#include <mpi.h>
#include <ranktap.h>
#include <unistd.h>
#include <valgrind/callgrind.h>

static const ranktap_name* solve;
static double out, in;
static int found;
static MPI_Request requests[2], never;

static void by_handle(void) {
  ranktap_begin_interned(solve);
  ranktap_end_interned(solve);
}

static void by_name(void) {
  ranktap_begin("solve");
  ranktap_end("solve");
}

static void by_name_in_buffer(void) {
  static char name[] = "solve";
  ranktap_begin(name);
  ranktap_end(name);
}

static void by_fortran_name(void) {
  ranktap_begin_padded(0, "solve", 5);
  ranktap_end_padded(0, "solve", 5);
}

static void send_recv(void) {
  MPI_Send(&out, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
  MPI_Recv(&in, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void sendrecv(void) {
  MPI_Sendrecv(&out, 1, MPI_DOUBLE, 0, 0, &in, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
}

static void irecv_isend_waitall(void) {
  MPI_Irecv(&in, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &requests[0]);
  MPI_Isend(&out, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &requests[1]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void allreduce(void) { MPI_Allreduce(&out, &in, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD); }
static void iprobe(void) { MPI_Iprobe(0, 1, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE); }
static void test(void) { MPI_Test(&never, &found, MPI_STATUS_IGNORE); }

/* So that the next call is timed, however fast this machine is. */
static void end_burst(void (*path)(void)) {
  usleep(2000);
  for (int i = 0; i < 40; ++i) path();
}

/* Counting slows a poll so much that it would be timed, so each try counts a single call, once the
 * slowness of the try before has been forgotten. */
static void count(const char* name, void (*volatile path)(void), int tries, double seconds) {
  while (tries-- > 0) {
    const double end = MPI_Wtime() + seconds;
    for (int i = 0; i % 5000 != 4999 || MPI_Wtime() < end; ++i) path();
    if (seconds == 0) end_burst(path);
    CALLGRIND_START_INSTRUMENTATION;
    path();
    CALLGRIND_DUMP_STATS_AT(name);
    CALLGRIND_STOP_INSTRUMENTATION;
  }
}
#define COUNT(path, ...) count(#path, path, __VA_ARGS__)

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  solve = ranktap_intern("solve");
  /* A region's longest call so far costs more, and counting makes a call long. */
  ranktap_begin("solve");
  sleep(1);
  ranktap_end("solve");
  COUNT(by_handle, 3, 0);
  COUNT(by_name, 3, 0);
  COUNT(by_name_in_buffer, 3, 0);
  COUNT(by_fortran_name, 3, 0);
  COUNT(send_recv, 3, 0);
  COUNT(sendrecv, 3, 0);
  COUNT(irecv_isend_waitall, 3, 0);
  COUNT(allreduce, 3, 0);
  MPI_Irecv(&in, 1, MPI_DOUBLE, 0, 1, MPI_COMM_WORLD, &never);
  COUNT(iprobe, 10, 0.3);
  COUNT(test, 10, 0.3);
  MPI_Cancel(&never);
  MPI_Wait(&never, MPI_STATUS_IGNORE);
  return MPI_Finalize();
}
