// Point-to-point and one-sided calls and file I/O on two ranks, in the way that the argument names.

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "expect.h"

#define WORLD MPI_COMM_WORLD

static char out[1 << 20];
static char in[1 << 20];
static MPI_Request request;

// Rank 0 sends to rank 1, whose receive is posted first.
#define PASS(Name, bytes, ...)                                                               \
  if (rank == 1)                                                                             \
    CALL(Irecv, 0, bytes, in, 1000, MPI_CHAR, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &request); \
  CALL(Barrier, 0, 0, WORLD);                                                                \
  if (rank == 0) {                                                                           \
    request = MPI_REQUEST_NULL;                                                              \
    CALL(Name, bytes, 0, out, bytes, MPI_CHAR, 1, 0, __VA_ARGS__);                           \
    EXPECT_MESSAGE(1, bytes);                                                                \
  }                                                                                          \
  WAIT(request)

static void Send(int bytes) {
  CALL(Send, bytes, 0, out, bytes, MPI_CHAR, 1, 0, WORLD);
  EXPECT_MESSAGE(1, bytes);
}

static void Modes(void) {
  static char buffered[1000];
  MPI_Buffer_attach(buffered, sizeof buffered);
  PASS(Send, 10, WORLD);
  PASS(Bsend, 11, WORLD);
  PASS(Rsend, 12, WORLD);
  PASS(Ssend, 13, WORLD);
  PASS(Isend, 14, WORLD, &request);
  PASS(Ibsend, 15, WORLD, &request);
  PASS(Irsend, 16, WORLD, &request);
  PASS(Issend, 0, WORLD, &request);
  void* detached = NULL;
  int size = 0;
  CALL(Buffer_detach, 0, 0, &detached, &size);

  const int other = 1 - rank;
  CALL(Sendrecv, 5 + rank, 5 + other, out, 5 + rank, MPI_CHAR, other, 0, in, 99, MPI_CHAR, other, 0,
       WORLD, MPI_STATUS_IGNORE);
  CALL(Sendrecv_replace, 7, 7, in, 7, MPI_CHAR, other, 0, other, 0, WORLD, MPI_STATUS_IGNORE);
  EXPECT_MESSAGE(other, 5 + rank);
  EXPECT_MESSAGE(other, 7);

  MPI_Message message;
  for (int i = 0; i < 2 && rank == 0; ++i) Send(20 + i);
  if (rank == 0) return;
  CALL(Probe, 0, 0, 0, 0, WORLD, MPI_STATUS_IGNORE);
  CALL(Mprobe, 0, 0, 0, 0, WORLD, &message, MPI_STATUS_IGNORE);
  CALL(Mrecv, 0, 20, in, 99, MPI_CHAR, &message, MPI_STATUS_IGNORE);
  for (int found = 0; !found;)
    CALL(Improbe, 0, 0, 0, 0, WORLD, &found, &message, MPI_STATUS_IGNORE);
  CALL(Imrecv, 0, 21, in, 99, MPI_CHAR, &message, &request);
  WAIT(request);
}

static void Nothing(void) {
  CALL(Send, 0, 0, out, 9, MPI_CHAR, MPI_PROC_NULL, 0, WORLD);
  CALL(Recv, 0, 0, in, 9, MPI_CHAR, MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);
  CALL(Irecv, 0, 0, in, 9, MPI_CHAR, MPI_PROC_NULL, 0, WORLD, &request);
  WAIT(request);
  CALL(Irecv, 0, 0, in, 9, MPI_CHAR, 1 - rank, 0, WORLD, &request);
  CALL(Cancel, 0, 0, &request);
  WAIT(request);
}

static void Persistent(void) {
  MPI_Request both[2];
  CALL(Send_init, 0, 0, out, 100, MPI_CHAR, 1 - rank, 0, WORLD, &both[0]);
  CALL(Recv_init, 0, 0, in, 999, MPI_CHAR, 1 - rank, 0, WORLD, &both[1]);
  for (int i = 0; i < 5; ++i) {
    CALL(Startall, 100, 100, 2, both);
    EXPECT_MESSAGE(1 - rank, 100);
    for (int again = 0; again < 2; ++again) CALL(Waitall, 0, 0, 2, both, MPI_STATUSES_IGNORE);
  }
  for (int i = 0; i < 2; ++i) CALL(Request_free, 0, 0, &both[i]);
}

// Each poll first finds nothing, since the messages are sent only after it has returned.
static void Polls(void) {
  MPI_Request requests[7];
  MPI_Message message;
  int done[7] = {0};
  int index = 0;
  for (int i = 0; i < 7 && rank == 1; ++i)
    CALL(Irecv, 0, 1 << i, in + 100 * i, 99, MPI_CHAR, 0, 0, WORLD, &requests[i]);
  for (int round = 0, all = 0; !all; ++round) {
    if (round == 1) CALL(Barrier, 0, 0, WORLD);
    for (int i = 0; i < 7 && rank == 0 && round == 1; ++i) Send(1 << i);
    all = round == 1;
    if (rank == 0) continue;
    CALL(Iprobe, 0, 0, 0, 1, WORLD, &done[0], MPI_STATUS_IGNORE);
    CALL(Improbe, 0, 0, 0, 1, WORLD, &done[0], &message, MPI_STATUS_IGNORE);
    CALL(Request_get_status, 0, 0, requests[0], &done[0], MPI_STATUS_IGNORE);
    CALL(Test, 0, 0, &requests[0], &done[0], MPI_STATUS_IGNORE);
    CALL(Testany, 0, 0, 1, &requests[1], &index, &done[1], MPI_STATUS_IGNORE);
    CALL(Testall, 0, 0, 2, &requests[2], &done[2], MPI_STATUSES_IGNORE);
    CALL(Testsome, 0, 0, 1, &requests[4], &done[4], &index, MPI_STATUSES_IGNORE);
    if (round == 0 && done[0] + done[1] + done[2] + done[4] != 0) abort();
    all = done[0] && done[1] && done[2] && done[4];
  }
  if (rank == 0) return;
  CALL(Waitany, 0, 0, 6, requests, &index, MPI_STATUS_IGNORE);
  for (int i = 0; i < 2; ++i) CALL(Waitsome, 0, 0, 7, requests, &index, done, MPI_STATUSES_IGNORE);
  CALL(Waitany, 0, 0, 7, requests, &index, MPI_STATUS_IGNORE);
}

static void Large(void) {
  MPI_Datatype gibibyte;
  MPI_Type_contiguous(1 << 30, MPI_CHAR, &gibibyte);
  MPI_Type_commit(&gibibyte);
  void* huge = calloc(3, 1 << 30);
  if (rank == 0) CALL(Send, 3LL << 30, 0, huge, 3, gibibyte, 1, 0, WORLD);
  if (rank == 0) EXPECT_MESSAGE(1, 3LL << 30);
  if (rank == 1) CALL(Recv, 0, 3LL << 30, huge, 3, gibibyte, 0, 0, WORLD, MPI_STATUS_IGNORE);
  free(huge);
  MPI_Type_free(&gibibyte);
  for (int i = 0; i < 5000; ++i) {
    if (rank == 0) Send(sizeof out);
    if (rank == 1)
      CALL(Recv, 0, sizeof in, in, sizeof in, MPI_CHAR, 0, 0, WORLD, MPI_STATUS_IGNORE);
  }
}

static void* Exchange(void* first) {
  const int tag = first != NULL;
  for (int i = 0, value = 0; i < 1000; ++i) {
    MPI_Request own;
    if (rank == 0) CALL(Isend, 4, 0, &value, 1, MPI_INT, 1, tag, WORLD, &own);
    if (rank == 0) EXPECT_MESSAGE(1, 4);
    if (rank == 1) CALL(Irecv, 0, 4, &value, 1, MPI_INT, 0, tag, WORLD, &own);
    WAIT(own);
  }
  if (first != NULL) WAIT(*(MPI_Request*)first);
  return NULL;
}

// The receiver is late, so that Open MPI replaces the sender's request; and it never waits.
static void Restarted(void) {
  static char buffered[4 * sizeof out];
  void* detached = NULL;
  int size = 0;
  MPI_Buffer_attach(buffered, sizeof buffered);
  if (rank == 0) CALL(Bsend_init, 0, 0, out, sizeof out, MPI_CHAR, 1, 0, WORLD, &request);
  for (int i = 0; i < 3 && rank == 0; ++i) {
    CALL(Start, sizeof out, 0, &request);
    EXPECT_MESSAGE(1, sizeof out);
    WAIT(request);
  }
  if (rank == 0) CALL(Request_free, 0, 0, &request);
  CALL(Barrier, 0, 0, WORLD);
  for (int i = 0; i < 3 && rank == 1; ++i) {
    CALL(Irecv, 0, sizeof in, in, sizeof in, MPI_CHAR, 0, 0, WORLD, &request);
    for (int done = 0; !done;) CALL(Request_get_status, 0, 0, request, &done, MPI_STATUS_IGNORE);
    CALL(Request_free, 0, 0, &request);
  }
  CALL(Buffer_detach, 0, 0, &detached, &size);
}

static void Threads(void) {
  if (rank == 0) request = MPI_REQUEST_NULL;
  if (rank == 1) CALL(Irecv, 0, 77, in, 99, MPI_CHAR, 0, 5, WORLD, &request);
  pthread_t other;
  pthread_create(&other, NULL, Exchange, &request);
  Exchange(NULL);
  if (rank == 0) CALL(Send, 77, 0, out, 77, MPI_CHAR, 1, 5, WORLD);
  if (rank == 0) EXPECT_MESSAGE(1, 77);
  pthread_join(other, NULL);
}

static void Paused(void) {
  if (rank == 1) CALL(Irecv, 0, 1, in, 9, MPI_CHAR, 0, 0, WORLD, &request);
  MPI_Pcontrol(0);
  MPI_Barrier(WORLD);
  if (rank == 0) MPI_Send(out, 1, MPI_CHAR, 1, 0, WORLD);
  if (rank == 1) MPI_Wait(&request, MPI_STATUS_IGNORE);
  if (rank == 0) MPI_Send_init(out, 2, MPI_CHAR, 1, 0, WORLD, &request);
  if (rank == 1) MPI_Recv_init(in, 9, MPI_CHAR, 0, 0, WORLD, &request);
  MPI_Pcontrol(1);
  CALL(Start, 2 * !rank, 2 * rank, &request);
  if (rank == 0) EXPECT_MESSAGE(1, 2);
  WAIT(request);
  CALL(Request_free, 0, 0, &request);
}

static void OneSided(void) {
  // In the window the ranks have each other's numbers.
  MPI_Comm reversed;
  CALL(Comm_split, 0, 0, WORLD, 0, -rank, &reversed);
  const int other = rank;
  int* shared = NULL;
  int values[3] = {0};
  MPI_Win window;
  CALL(Win_allocate, 0, 0, 4096, 4, MPI_INFO_NULL, reversed, &shared, &window);
  CALL(Win_fence, 0, 0, 0, window);
  CALL(Put, 8, 0, out, 2, MPI_INT, other, 0, 2, MPI_INT, window);
  CALL(Put, 0, 0, out, 2, MPI_INT, MPI_PROC_NULL, 0, 2, MPI_INT, window);
  CALL(Get, 0, 12, in, 3, MPI_INT, other, 10, 3, MPI_INT, window);
  CALL(Accumulate, 16, 0, out, 4, MPI_INT, other, 20, 4, MPI_INT, MPI_SUM, window);
  CALL(Win_fence, 0, 0, MPI_MODE_NOSUCCEED, window);
  CALL(Win_lock_all, 0, 0, 0, window);
  CALL(Get_accumulate, 8, 8, out, 2, MPI_INT, in, 2, MPI_INT, other, 30, 2, MPI_INT, MPI_SUM,
       window);
  CALL(Get_accumulate, 0, 8, out, 2, MPI_INT, in + 64, 2, MPI_INT, other, 30, 2, MPI_INT, MPI_NO_OP,
       window);
  CALL(Fetch_and_op, 4, 4, &values[0], &values[1], MPI_INT, other, 40, MPI_SUM, window);
  CALL(Compare_and_swap, 8, 4, &values[0], out, &values[2], MPI_INT, other, 50, window);
  CALL(Rput, 4, 0, out, 1, MPI_INT, other, 60, 1, MPI_INT, window, &request);
  WAIT(request);
  CALL(Rget, 0, 4, in + 128, 1, MPI_INT, other, 70, 1, MPI_INT, window, &request);
  WAIT(request);
  CALL(Win_flush_all, 0, 0, window);
  CALL(Win_unlock_all, 0, 0, window);
  CALL(Win_free, 0, 0, &window);
}

static void Files(void) {
  MPI_File file;
  CALL(File_open, 0, 0, WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
  CALL(File_write_at_all, 1000, 0, file, 1000 * rank, out, 1000, MPI_CHAR, MPI_STATUS_IGNORE);
  CALL(File_iwrite_at, 10, 0, file, 10 * rank, out, 10, MPI_CHAR, &request);
  WAIT(request);
  CALL(File_write_at_all_begin, 0, 0, file, 20 * rank, out, 20, MPI_CHAR);
  CALL(File_write_at_all_end, 20, 0, file, out, MPI_STATUS_IGNORE);
  CALL(File_sync, 0, 0, file);
  CALL(Barrier, 0, 0, WORLD);
  CALL(File_read_at, 0, 100, file, 1900, in, 500, MPI_CHAR, MPI_STATUS_IGNORE);
  // ROMIO may leave the status of an empty access as it found it.
  MPI_Status stale;
  MPI_Status_set_elements(&stale, MPI_CHAR, 99);
  CALL(File_read_at_all, 0, 7 * rank, file, 0, in, 7 * rank, MPI_CHAR, &stale);
  MPI_Status_set_elements(&stale, MPI_CHAR, 99);
  CALL(File_write_at, 0, 0, file, 0, out, 0, MPI_CHAR, &stale);
  CALL(File_iread_at, 0, 30, file, 0, in, 30, MPI_CHAR, &request);
  WAIT(request);
  CALL(File_close, 0, 0, &file);
}

static int OnDelete(MPI_Comm comm, int key, void* value, void* state) {
  (void)key, (void)value, (void)state;
  CALL(Barrier, 0, 0, comm);
  CALL(Bcast, 3 * !rank, 3 * rank, out, 3, MPI_CHAR, 0, WORLD);
  return MPI_SUCCESS;
}

// The program's own calls count even from inside MPI_Comm_free and MPI_Finalize.
static void Callbacks(void) {
  int key = 0;
  MPI_Comm copy;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, OnDelete, &key, NULL);
  CALL(Comm_split, 0, 0, WORLD, 0, -rank, &copy);
  MPI_Comm_set_attr(copy, key, NULL);
  CALL(Barrier, 0, 0, copy);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
  CALL(Comm_free, 0, 0, &copy);

  // This one gets the same handle, and must not get its order of ranks.
  CALL(Comm_split, 0, 0, WORLD, 0, rank, &copy);
  if (rank == 0) CALL(Send, 1, 0, out, 1, MPI_CHAR, 1, 0, copy);
  if (rank == 0) EXPECT_MESSAGE(1, 1);
  if (rank == 1) CALL(Recv, 0, 1, in, 1, MPI_CHAR, 0, 0, copy, MPI_STATUS_IGNORE);
  CALL(Comm_free, 0, 0, &copy);
}

static void Mpi4(void) {
#if HAS_MPI_4
  const int other = 1 - rank;
  PASS(Send, 999, WORLD);  // MPICH reuses its request, status and all.
  CALL(Isendrecv, 5, 5, out, 5, MPI_CHAR, other, 0, in, 5, MPI_CHAR, other, 0, WORLD, &request);
  WAIT(request);
  CALL(Isendrecv_replace, 6, 6, in, 6, MPI_CHAR, other, 0, other, 0, WORLD, &request);
  WAIT(request);
#if MPI_VERSION < 4
#define MPI_Sendrecv_c MPI_Sendrecv
#endif
  MPI_Sendrecv_c(out, 7, MPI_CHAR, other, 0, in, 99, MPI_CHAR, other, 0, WORLD, MPI_STATUS_IGNORE);
  fprintf(expectations, "call MPI_Sendrecv 1 7 7\n");
  for (int bytes = 5; bytes <= 7; ++bytes) EXPECT_MESSAGE(other, bytes);

  if (rank == 0) CALL(Psend_init, 0, 0, out, 4, 10, MPI_INT, 1, 0, WORLD, MPI_INFO_NULL, &request);
  if (rank == 1) CALL(Precv_init, 0, 0, in, 2, 20, MPI_INT, 0, 0, WORLD, MPI_INFO_NULL, &request);
  for (int i = 0; i < 2; ++i) {
    CALL(Start, 160 * !rank, 160 * rank, &request);
    if (rank == 0) CALL(Pready_range, 0, 0, 0, 3, request);
    if (rank == 0) EXPECT_MESSAGE(1, 160);
    WAIT(request);
  }
  CALL(Request_free, 0, 0, &request);
#endif
#if MPI_VERSION * 10 + MPI_SUBVERSION >= 41
  // The bytes count once, though the request is seen to be complete twice.
  CALL(Irecv, 0, 8, in, 99, MPI_CHAR, other, 1, WORLD, &request);
  CALL(Send, 8, 0, out, 8, MPI_CHAR, other, 1, WORLD);
  EXPECT_MESSAGE(other, 8);
  for (int done = 0; !done;)
    CALL(Request_get_status_all, 0, 0, 1, &request, &done, MPI_STATUSES_IGNORE);
  WAIT(request);
  CALL(Comm_flush_buffer, 0, 0, WORLD);
#endif
}

int main(int argc, char** argv) {
  static const struct {
    const char* name;
    void (*run)(void);
  } kWays[] = {{"modes", Modes},         {"nothing", Nothing},    {"persistent", Persistent},
               {"polls", Polls},         {"large", Large},        {"threads", Threads},
               {"paused", Paused},       {"one-sided", OneSided}, {"files", Files},
               {"callbacks", Callbacks}, {"mpi4", Mpi4},          {"restarted", Restarted}};
  int level = 0;
  MPI_Init_thread(&argc, &argv,
                  strcmp(argv[1], "threads") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE,
                  &level);
  StartExpecting();
  for (int given = 1; given < argc; ++given) {
    for (size_t i = 0; i < sizeof kWays / sizeof *kWays; ++i) {
      if (strcmp(argv[given], kWays[i].name) == 0) kWays[i].run();
    }
    CALL(Barrier, 0, 0, WORLD);  // Or the next way's messages could meet this one's receives.
  }
  return FINALIZE();
}
