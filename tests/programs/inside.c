// Ranks that do one thing until a file called "stop" appears. Tests find lines by their comments.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static volatile unsigned sink;

static int goes_on(void) { return access("stop", F_OK) != 0; }

static double cpu_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

// By the thread's own clock, so that a busy machine does not change the shares.
#define BURN(seconds)                                                \
  for (double end = cpu_seconds() + (seconds); cpu_seconds() < end;) \
    for (int i = 0; i < 20000; ++i) ++sink

APART static void sixty(void) { BURN(0.0054); }
APART static void thirty(void) { BURN(0.0027); }
APART static void ten(void) { BURN(0.0009); }

APART static void spin(void) {
  for (;;) ++sink;  // spinning
}

APART static void nap(void) {
  sleep(1000);  // sleeping
  ++sink;
}

APART static void listen_to(int peer) {
  int word = 0;
  MPI_Recv(&word, 1, MPI_INT, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);  // receiving
  sink += word;
}

APART static void descend(int levels) {
  volatile char room[4096];
  room[0] = (char)levels;
  levels == 0 ? spin() : descend(levels - 1);
  sink += room[0];
}

static void* worker(void* unused) {
  while (goes_on()) ten();
  return unused;
}

// Between waits that a signal or a stop would end with EINTR, it works, and so is sampled.
static void wait_and_work(void) {
  const struct timeval patience = {0, 30000};
  struct epoll_event event;
  int pair[2];
  int interrupted = 0;
  const int poller = epoll_create1(0);
  socketpair(AF_UNIX, SOCK_STREAM, 0, pair);
  setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  while (goes_on()) {
    interrupted += epoll_wait(poller, &event, 1, 30) != 0;
    interrupted += recv(pair[0], &event, 1, 0) < 0 && errno == EINTR;
    sixty();
  }
  printf("%d interrupted\n", interrupted);
}

static void use_library(const char* path, const char* way) {
  void* library = dlopen(path, RTLD_NOW);
  void (*work)(long) = (void (*)(long))dlsym(library, "plugin_work");
  if (strcmp(way, "deleted") == 0) unlink(path);
  work(strcmp(way, "deleted") == 0 ? -1 : 300000000);
  dlclose(library);
}

// Ten exchanges and one reduction make a step, and every fiftieth has a barrier.
static void loop(int rank) {
  for (int step = 1, more = 1; more; ++step) {
    for (int side = 0; side < 10; ++side) {
      usleep(access("slow", F_OK) == 0 ? 3000 : 500);
      MPI_Sendrecv_replace(&more, 1, MPI_INT, rank, 0, rank, 0, MPI_COMM_WORLD,  // exchange
                           MPI_STATUS_IGNORE);
    }
    if (step % 50 == 0) MPI_Barrier(MPI_COMM_WORLD);
    more = goes_on();
    MPI_Allreduce(MPI_IN_PLACE, &more, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);  // step
    if (!more && rank == 0) printf("steps: %d\n", step);
  }
}

int main(int argc, char** argv) {
  int rank = 0;
  int level = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const char* way = argv[1];
#define IS(name) (strcmp(way, name) == 0)
  if (IS("hidden")) prctl(PR_SET_DUMPABLE, 0);
  MPI_Barrier(MPI_COMM_WORLD);  // start
  if (IS("stuck") && rank > 1) listen_to(rank ^ 1);
  if ((IS("stuck") || IS("spin") || IS("hidden")) && rank == 0) spin();
  if ((IS("stuck") && rank == 1) || IS("sleep")) nap();  // calling
  if (IS("deep")) descend(100);
  if (IS("wait")) wait_and_work();
  if (IS("deleted") || IS("unloaded")) use_library(argv[2], way);
  if (IS("loop")) loop(rank);
  for (int round = 0; IS("split") && (argc > 2 ? round < 1000 : goes_on()); ++round) {
    sixty();
    thirty();
    ten();
  }
  if (IS("threads")) {
    pthread_t thread;
    pthread_create(&thread, NULL, worker, NULL);
    pthread_join(thread, NULL);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  return MPI_Finalize();
}
