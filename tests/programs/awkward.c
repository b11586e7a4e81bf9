// What screens may get wrong: empty messages, deep regions, long names that differ only at their
// end, one name in two places, and MPI_Pcontrol. It runs until there is a file "stop". With a file
// "hang", each rank waits for the one before it, and the first sleeps.
#include <mpi.h>
#include <ranktap.h>
#include <stdio.h>
#include <unistd.h>

#define LONG_NAME "a_name_that_goes_on_and_on_for_far_longer_than_any_column_of_a_table_is_wide_"

static void work(const char* name) {
  ranktap_begin(name);
  usleep(2000);
  ranktap_end(name);
}

static void descend(void) {
  char names[30][8];
  for (int level = 0; level < 30; ++level) {
    snprintf(names[level], sizeof names[level], "d%d", level);
    ranktap_begin(names[level]);
  }
  work("twice");
  for (int level = 30; level-- > 0;) ranktap_end(names[level]);
}

int main(int argc, char** argv) {
  int rank = 0;
  int size = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Pcontrol(0);
  MPI_Pcontrol(1);
  for (int stops = 0; !stops;) {
    descend();
    work("twice");
    work(LONG_NAME "left");
    work(LONG_NAME "right");
    while (rank == 0 && access("hang", F_OK) == 0) sleep(100);
    stops = access("stop", F_OK) == 0;
    const char* place = rank == 1 ? "first" : rank == 2 ? "second" : "later";
    ranktap_begin(place);
    if (rank > 0) MPI_Recv(NULL, 0, MPI_INT, rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    ranktap_end(place);
    if (rank + 1 < size) MPI_Send(NULL, 0, MPI_INT, rank + 1, 0, MPI_COMM_WORLD);
    MPI_Bcast(&stops, 1, MPI_INT, size - 1, MPI_COMM_WORLD);
  }
  return MPI_Finalize();
}
