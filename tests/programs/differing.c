// Rank 0 times A then B, rank 1 B then C, and the others nothing. They reduce over the world in
// reverse, with a wildcard receive posted that must meet none of it.

#include <mpi.h>
#include <ranktap.h>

int main(int argc, char** argv) {
  int rank = 0;
  int found = 0;
  MPI_Comm reversed;
  MPI_Request wildcard;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
  MPI_Irecv(&found, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, reversed, &wildcard);
  for (int i = 0; i < 2 && rank < 2; ++i) {
    const char name[] = {(char)('A' + rank + i), '\0'};
    ranktap_begin(name);
    ranktap_end(name);
  }
  ranktap_summary* summary = ranktap_reduce(NULL, reversed);
  const ranktap_report_options options = {.columns = "calls, ranks, calls.min", .order = "name"};
  if (rank == 2) ranktap_write_report(summary, &options, stdout);
  ranktap_summary_free(summary);
  MPI_Test(&wildcard, &found, MPI_STATUS_IGNORE);
  if (found) return 1;
  MPI_Cancel(&wildcard);
  MPI_Wait(&wildcard, MPI_STATUS_IGNORE);
  MPI_Comm_free(&reversed);
  return MPI_Finalize();
}
