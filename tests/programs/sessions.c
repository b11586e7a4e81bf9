// Opens MPI by sessions. Each argument is a step:
//   open, close   a session; the newest is closed first
//   init, finalize   the usual way
//   ring          a message round a communicator of the newest session, in which ranks are reversed
//   deadlock      every rank of that communicator sends synchronously to the next
//   leave         exits at once, with no handlers

#include <mpi.h>
#include <string.h>
#include <unistd.h>

#define IS(name) (strcmp(argv[step], name) == 0)

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
static void PassRound(MPI_Session session, int is_stuck) {
  MPI_Group group;
  MPI_Comm all;
  MPI_Comm reversed;
  int rank = 0;
  int size = 0;
  MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
  MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &all);
  MPI_Comm_rank(all, &rank);
  MPI_Comm_size(all, &size);
  MPI_Comm_split(all, 0, -rank, &reversed);
  MPI_Comm_rank(reversed, &rank);
  if (is_stuck) MPI_Ssend(&rank, 1, MPI_INT, (rank + 1) % size, 0, reversed);
  MPI_Sendrecv_replace(&size, 1, MPI_INT, (rank + 1) % size, 0, MPI_ANY_SOURCE, 0, reversed,
                       MPI_STATUS_IGNORE);
  MPI_Barrier(all);
  MPI_Comm_free(&reversed);
  MPI_Comm_free(&all);
  MPI_Group_free(&group);
}

int main(int argc, char** argv) {
  MPI_Session sessions[4] = {0};
  int open = 0;
  for (int step = 1; step < argc; ++step) {
    if (IS("open")) MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &sessions[open++]);
    if (IS("close") && open > 0) MPI_Session_finalize(&sessions[--open]);
    if (IS("init")) MPI_Init(NULL, NULL);
    if (IS("finalize")) MPI_Finalize();
    if ((IS("ring") || IS("deadlock")) && open > 0) PassRound(sessions[open - 1], IS("deadlock"));
    if (IS("leave")) _exit(0);
  }
  return 0;
}
#endif
