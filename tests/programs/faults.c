// Some barriers, and then the fault or the healthy habit that the argument names. Those that do not
// hang go on until a file named "stop" appears.

#define _GNU_SOURCE
#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <ranktap.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define IS(name) (strcmp(way, name) == 0)
#define WORLD MPI_COMM_WORLD

static const char* way;
static int rank;
static int ranks;
static int word;
static char large[1 << 22];
static void* volatile lost;

static int IsStopped(void) { return access("stop", F_OK) == 0; }

static void Spin(void) {
  ranktap_begin("step");
  ranktap_begin("solve");
  for (volatile unsigned turn = 0;;) ++turn;
}

static void Receive(int from, int tag, MPI_Comm comm) {
  MPI_Recv(&word, 1, MPI_INT, from, tag, comm, MPI_STATUS_IGNORE);  // receive
}

static void Halo(void) {
  int in[2];
  MPI_Request requests[4];
  for (int side = 0; side < 2; ++side) {
    const int peer = (rank + ranks + 2 * side - 1) % ranks;
    MPI_Irecv(&in[side], 1, MPI_INT, peer, 0, WORLD, &requests[side]);
    MPI_Isend(&word, 1, MPI_INT, peer, 0, WORLD, &requests[2 + side]);
  }
  MPI_Status statuses[4];
  MPI_Waitall(4, requests, statuses);
}

static void Poll(int from, int nap) {
  MPI_Request request;
  MPI_Irecv(&word, 1, MPI_INT, from, 0, WORLD, &request);
  for (int done = 0; !done; usleep(nap)) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
}

static void PollExposure(MPI_Win window, int to) {
  MPI_Group group;
  MPI_Comm_group(WORLD, &group);
  MPI_Group_incl(group, 1, &to, &group);
  MPI_Win_post(group, 0, window);
  for (int done = 0; !done;) MPI_Win_test(window, &done);
}

static void* Log(void* unused) {
  for (;; usleep(100000)) fputs("still here\n", stderr);
  return unused;
}

// One from the middle of many that are all in use.
static MPI_Comm OneOfMany(void) {
  static MPI_Comm copies[600];
  for (int i = 0; i < 600; ++i) MPI_Comm_dup(WORLD, &copies[i]), MPI_Barrier(copies[i]);
  return copies[400];
}

// The send to rank 2 is complete at once, so only the receive waits.
static void SendAndReceive(void) {
  MPI_Request requests[2];
  MPI_Status statuses[2];
  MPI_Isend(&rank, 1, MPI_INT, 2, 0, WORLD, &requests[0]);
  MPI_Irecv(&word, 1, MPI_INT, 1, 0, WORLD, &requests[1]);
  MPI_Waitall(2, requests, statuses);
}

static void Fetch(MPI_Win window, int target) {
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, window);
  MPI_Get(&word, 1, MPI_INT, target, 0, 1, MPI_INT, window);
  MPI_Win_unlock(target, window);
}

// Rank 1 does not come.
static void Stalls(void) {
  MPI_Comm comm = WORLD;
  MPI_Request request;
  if (IS("stall-split") || IS("stall-inter")) MPI_Comm_split(WORLD, rank % 2, -rank, &comm);
  if (IS("stall-inter")) MPI_Intercomm_create(comm, 0, WORLD, 3 - rank % 2, 9, &comm);
  if (IS("stall-crowded")) comm = OneOfMany();
  MPI_Win window;
  if (IS("stall-fence") || IS("stall-exposed") || IS("stall-target"))
    MPI_Win_allocate(8, 1, MPI_INFO_NULL, WORLD, &(void*){NULL}, &window);
  while (IS("stall-halo") && (rank != 1 || word++ < 3)) Halo();
  if (rank == 1 && IS("stall-stopped")) raise(SIGSTOP);
  while (rank == 1 && IS("stall-passing") && access("go", F_OK) != 0) usleep(10000);
  if (IS("stall-passing")) return;
  if (rank == 1 && IS("stall-spinning")) Spin();
  if (rank == 1 && IS("stall-printing")) Log(NULL);
  if (rank == 1 && IS("stall-logging")) pthread_create(&(pthread_t){0}, NULL, Log, NULL);
  // Others that are away too, but for whom nobody waits.
  if (rank == 1 || (IS("stall-split") && rank % 2 == 0) || (IS("stall-chain") && rank == 3) ||
      ((IS("stall-eager") || IS("stall-target")) && rank == 2))
    pause();

  if (IS("stall-chain")) Receive(rank == 0 ? 2 : 1, 0, WORLD);
  if (IS("stall-send")) MPI_Send(large, sizeof large, MPI_CHAR, 1, 0, WORLD);
  if (IS("stall-test")) Poll(1, 0);
  if (IS("stall-napping")) Poll(1, 300000);
  for (int found = 0; IS("stall-probe") && !found;)
    MPI_Iprobe(1, MPI_ANY_TAG, WORLD, &found, MPI_STATUS_IGNORE);
  if (IS("stall-ibarrier")) MPI_Ibarrier(WORLD, &request), MPI_Wait(&request, MPI_STATUS_IGNORE);
  if (IS("stall-persistent")) {
    MPI_Recv_init(&word, 1, MPI_INT, 1, 0, WORLD, &request);
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  if (IS("stall-eager")) SendAndReceive();
  if (IS("stall-target")) usleep(200000), Fetch(window, 1);
  if (IS("stall-fence")) MPI_Win_fence(0, window);
  if (IS("stall-exposed")) PollExposure(window, 1);
  if (IS("stall-finalize")) exit(MPI_Finalize());
  MPI_Allreduce(&rank, &word, 1, MPI_INT, MPI_SUM, comm);  // stalled
}

// Requests that are never completed.
static void Leak(int other) {
  for (int i = 1; i <= 20000; ++i) {
    if (rank < other) MPI_Issend(&rank, 1, MPI_INT, other, 1, WORLD, &(MPI_Request){0});
    if (rank > other) Receive(other, 1, WORLD);
    if (i % 500 == 0)
      MPI_Sendrecv_replace(&word, 1, MPI_INT, other, 2, other, 2, WORLD, MPI_STATUS_IGNORE);
  }
}

// Rank 0 is a bystander, unless it is named.
static void Deadlocks(void) {
  MPI_Comm reversed;
  MPI_Comm_split(WORLD, 0, -rank, &reversed);
  if (IS("deadlock-self") && rank == 1) MPI_Ssend(&word, 1, MPI_INT, 1, 0, WORLD);
  if (IS("deadlock-barrier") && rank == 1) Receive(2, 0, WORLD);
  if (IS("deadlock-wildcard") && rank == 1) Receive(MPI_ANY_SOURCE, 0, WORLD);

  if (IS("deadlock-ring") && rank > 0) Receive(rank % 3 + 1, 0, WORLD);
  if (rank == 1 || rank == 2) {
    if (IS("deadlock-receives")) Receive(3 - rank, 5, WORLD);
    if (IS("deadlock-sends")) MPI_Send(large, sizeof large, MPI_CHAR, 3 - rank, 0, WORLD);
    if (IS("deadlock-tags") && rank == 1) MPI_Ssend(&word, 1, MPI_INT, 2, 7, WORLD);
    if (IS("deadlock-tags") && rank == 2) Receive(1, 8, WORLD);
    if (IS("deadlock-reversed")) Receive(ranks - 1 - (3 - rank), 0, reversed);
    if (IS("deadlock-leaky")) {
      MPI_Request request;
      Leak(3 - rank);
      MPI_Irecv(&word, 1, MPI_INT, 3 - rank, 77, WORLD, &request);
      MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    if (IS("deadlock-polls")) Poll(3 - rank, 0);
  }
  MPI_Barrier(WORLD);
}

static void Mismatches(void) {
  MPI_Comm copy;
  MPI_Comm_dup(WORLD, &copy);
  if (rank == 1 && IS("mismatch-bcast")) MPI_Bcast(&word, 1, MPI_INT, 0, WORLD);
  if (rank == 1 && IS("mismatch-root"))
    MPI_Gather(&word, 1, MPI_INT, large, 1, MPI_INT, 0, WORLD);  // gather
  if (rank != 1 && IS("mismatch-root")) MPI_Allreduce(&rank, &word, 1, MPI_INT, MPI_SUM, WORLD);
  if (rank == 1 && IS("mismatch-communicator")) MPI_Barrier(copy);
  if (IS("mismatch-freed")) {
    if (rank != 1) MPI_Barrier(copy);
    MPI_Comm_free(&copy);                // free
    MPI_Comm_dup(MPI_COMM_SELF, &copy);  // It gets the same handle.
    exit(MPI_Finalize());
  }
  if (IS("mismatch-crowded")) {
    copy = OneOfMany();
    rank == 1 ? MPI_Allreduce(&rank, &word, 1, MPI_INT, MPI_SUM, copy) : MPI_Barrier(copy);
  }
  if (IS("mismatch-write")) {
    MPI_File file;
    MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    if (rank != 1) MPI_File_write_at_all(file, 4 * rank, &word, 1, MPI_INT, MPI_STATUS_IGNORE);
  }
  if (rank == 0 && IS("mismatch-unsent")) Receive(1, 0, WORLD);
  if (IS("mismatch-unsent") || (IS("mismatch-left") && rank == 1) ||
      (IS("mismatch-extra") && rank != 1))
    exit(MPI_Finalize());
  MPI_Barrier(WORLD);
}

static void Crashes(void) {
  if (rank != 1) return;
  ranktap_begin("solve");
  if (IS("crash-segv")) raise(SIGSEGV);
  if (IS("crash-kill")) raise(SIGKILL);
  if (IS("crash-abort")) MPI_Abort(WORLD, 7);
  exit(0);
}

// One step of a job that ends by itself.
static void Step(int step, double seconds) {
  int nap = 20000;
  if (IS("straggler") && rank == 1) nap *= 3;
  if (IS("imbalance")) nap *= 1 + rank;
  if (IS("turns")) nap *= step % ranks == rank ? 4 : 1;
  if (IS("slowdown") && seconds > 2) nap *= 3;
  if (IS("leak") && rank == 1) lost = memset(malloc(1 << 20), 1, 1 << 20);
  if (IS("endless")) ranktap_progress(step, 1e6);
  for (int i = 0; i < 20000 && IS("chatter"); ++i) Halo();
  for (volatile int i = 0; i < 10000000 && IS("busy");) ++i;
  ranktap_begin("work");
  if (!IS("chatter") && !IS("busy")) usleep(nap);
  ranktap_end("work");
}

static void* Serve(void* unused) {
  sleep(2);
  MPI_Send(&word, 1, MPI_INT, 1 - rank, 0, WORLD);
  return unused;
}

// Each is silent for two seconds.
static void Habits(void) {
  if (IS("checkpoint") && rank == 0) {
    const int file = open("checkpoint", O_WRONLY | O_CREAT, 0600);
    for (int i = 0; i < 100 && write(file, large, 4096) > 0; ++i) usleep(20000);
  }
  if (IS("long-phase")) sleep(2);
  if (IS("master")) {
    if (rank == 0) sleep(2);
    for (int worker = 1; worker < ranks && rank == 0; ++worker)
      MPI_Send(&word, 1, MPI_INT, worker, 0, WORLD);
    if (rank != 0) Receive(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD);
  }
  for (int i = 0; i < 100 && IS("pair") && rank < 2; ++i) {
    MPI_Sendrecv_replace(&word, 1, MPI_INT, 1 - rank, 0, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
    usleep(20000);
  }
  if (IS("uncounted") && rank < 2) MPI_Pcontrol(0), sleep(2), MPI_Pcontrol(1);
  if (IS("threads")) {
    pthread_t server;
    pthread_create(&server, NULL, Serve, NULL);
    Receive(1 - rank, 0, WORLD);
    pthread_join(server, NULL);
  }
}

int main(int argc, char** argv) {
  way = argv[1];
  MPI_Init_thread(&argc, &argv, IS("threads") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &word);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &ranks);
  for (word = 10; word > 0; --word) MPI_Barrier(WORLD);
  if (strncmp(way, "stall", 5) == 0) Stalls();
  if (strncmp(way, "deadlock", 8) == 0) Deadlocks();
  if (strncmp(way, "mismatch", 8) == 0) Mismatches();
  if (strncmp(way, "crash", 5) == 0) Crashes();
  Habits();
  const double start = MPI_Wtime();
  for (int step = 0, stop = 0; !stop; ++step) {
    Step(step, MPI_Wtime() - start);
    stop = IsStopped();
    MPI_Allreduce(MPI_IN_PLACE, &stop, 1, MPI_INT, MPI_MAX, WORLD);
  }
  return MPI_Finalize();
}
