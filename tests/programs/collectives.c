// Every collective on three ranks, with its bytes worked out by hand. Arguments that are not
// significant are null, as the standard allows.

#include "expect.h"

static int out[64];
static int in[64];
static MPI_Request request;
static const int kCounts[] = {1, 2, 3};
static const int kPlaces[] = {0, 8, 16};
static const int kBytePlaces[] = {0, 32, 64};
static const MPI_Aint kAddresses[] = {0, 32, 64};

#if HAS_MPI_4
#define PERSISTENT(Name, sent, received, ...)                    \
  CALL(Name##_init, 0, 0, __VA_ARGS__, MPI_INFO_NULL, &request); \
  for (int i = 0; i < 5; ++i) {                                  \
    CALL(Start, sent, received, &request);                       \
    WAIT(request);                                               \
  }                                                              \
  CALL(Request_free, 0, 0, &request)
#else
#define PERSISTENT(...)
#endif

#define BLOCKING_AND_NOT(Name, Iname, sent, received, ...) \
  CALL(Name, sent, received, __VA_ARGS__);                 \
  CALL(Iname, sent, received, __VA_ARGS__, &request);      \
  WAIT(request)

#define ALL_FORMS(Name, Iname, sent, received, ...)           \
  BLOCKING_AND_NOT(Name, Iname, sent, received, __VA_ARGS__); \
  PERSISTENT(Name, sent, received, __VA_ARGS__)

static void Rooted(MPI_Comm comm) {
  const int root = rank == 1;
  const int mine = 4 * kCounts[rank];
  const int* counts = root ? kCounts : NULL;
  const int* places = root ? kPlaces : NULL;
  MPI_Datatype at_root = root ? MPI_INT : MPI_DATATYPE_NULL;
  MPI_Datatype elsewhere = root ? MPI_DATATYPE_NULL : MPI_INT;
  void* in_place = root ? MPI_IN_PLACE : out;

  ALL_FORMS(Bcast, Ibcast, root * 20, !root * 20, out, 5, MPI_INT, 1, comm);
  ALL_FORMS(Reduce, Ireduce, 20, root * 20, in_place, in, 5, MPI_INT, MPI_SUM, 1, comm);
  ALL_FORMS(Gather, Igather, 8, root * 24, out, 2, MPI_INT, in, 2, at_root, 1, comm);
  ALL_FORMS(Gatherv, Igatherv, mine, root * 24, out, kCounts[rank], MPI_INT, in, counts, places,
            at_root, 1, comm);
  // MPICH 4.0.2 cannot start a persistent scatter again, with or without ranktap.
  BLOCKING_AND_NOT(Scatter, Iscatter, root * 24, 8, in, 2, at_root, out, 2, MPI_INT, 1, comm);
  ALL_FORMS(Scatterv, Iscatterv, root * 24, mine, in, counts, places, at_root, out, kCounts[rank],
            MPI_INT, 1, comm);
  CALL(Gather, 8, root * 24, in_place, !root * 2, elsewhere, in, 2, at_root, 1, comm);
  CALL(Gatherv, mine, root * 24, in_place, !root * kCounts[rank], elsewhere, in, counts, places,
       at_root, 1, comm);
  CALL(Scatterv, root * 24, mine, in, counts, places, at_root, in_place, !root * kCounts[rank],
       elsewhere, 1, comm);
}

static void Unrooted(MPI_Comm comm) {
  const int mine = 4 * kCounts[rank];
  const int own_counts[] = {kCounts[rank], kCounts[rank], kCounts[rank]};
  const MPI_Datatype types[] = {MPI_CHAR, MPI_INT, MPI_DOUBLE};
  const MPI_Datatype own_types[] = {types[rank], types[rank], types[rank]};
  const int own_bytes[] = {3 * 1, 3 * 2 * 4, 3 * 3 * 8};

  ALL_FORMS(Barrier, Ibarrier, 0, 0, comm);
  ALL_FORMS(Allreduce, Iallreduce, 20, 20, MPI_IN_PLACE, in, 5, MPI_INT, MPI_SUM, comm);
  ALL_FORMS(Scan, Iscan, 8, 8, out, in, 2, MPI_INT, MPI_SUM, comm);
  ALL_FORMS(Exscan, Iexscan, 8, rank == 0 ? 0 : 8, out, in, 2, MPI_INT, MPI_SUM, comm);
  ALL_FORMS(Reduce_scatter, Ireduce_scatter, 24, mine, out, in, kCounts, MPI_INT, MPI_SUM, comm);
  ALL_FORMS(Reduce_scatter_block, Ireduce_scatter_block, 24, 8, out, in, 2, MPI_INT, MPI_SUM, comm);
  ALL_FORMS(Allgather, Iallgather, 8, 24, out, 2, MPI_INT, in, 2, MPI_INT, comm);
  ALL_FORMS(Allgatherv, Iallgatherv, mine, 24, out, kCounts[rank], MPI_INT, in, kCounts, kPlaces,
            MPI_INT, comm);
  ALL_FORMS(Alltoall, Ialltoall, 24, 24, out, 2, MPI_INT, in, 2, MPI_INT, comm);
  ALL_FORMS(Alltoallv, Ialltoallv, 24, 3 * mine, out, kCounts, kPlaces, MPI_INT, in, own_counts,
            kPlaces, MPI_INT, comm);
  ALL_FORMS(Alltoallw, Ialltoallw, 1 + 8 + 24, own_bytes[rank], out, kCounts, kBytePlaces, types,
            in, own_counts, kBytePlaces, own_types, comm);
  CALL(Allgather, 8, 24, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, 2, MPI_INT, comm);
  CALL(Allgatherv, mine, 24, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, kCounts, kPlaces, MPI_INT,
       comm);
  CALL(Alltoall, 24, 24, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, 2, MPI_INT, comm);
#if MPI_VERSION >= 4
  const MPI_Count large_counts[] = {1, 2, 3};
  const MPI_Aint large_places[] = {0, 8, 16};
  MPI_Allgatherv_c(out, kCounts[rank], MPI_INT, in, large_counts, large_places, MPI_INT, comm);
  fprintf(expectations, "call MPI_Allgatherv 1 %d 24\n", mine);
#endif
}

// On a line with open ends, ranks 0 and 2 have one neighbour, and rank 1 has two.
static void Neighbourhoods(void) {
  const int size = 3;
  const int periodic = 0;
  const int twos[] = {2, 2};
  const MPI_Datatype types[] = {MPI_INT, MPI_INT};
  const int bytes = rank == 1 ? 16 : 8;
  MPI_Comm line;
  CALL(Cart_create, 0, 0, MPI_COMM_WORLD, 1, &size, &periodic, 0, &line);
  ALL_FORMS(Neighbor_allgather, Ineighbor_allgather, 8, bytes, out, 2, MPI_INT, in, 2, MPI_INT,
            line);
  ALL_FORMS(Neighbor_allgatherv, Ineighbor_allgatherv, 8, bytes, out, 2, MPI_INT, in, twos, kPlaces,
            MPI_INT, line);
  ALL_FORMS(Neighbor_alltoall, Ineighbor_alltoall, bytes, bytes, out, 2, MPI_INT, in, 2, MPI_INT,
            line);
  ALL_FORMS(Neighbor_alltoallv, Ineighbor_alltoallv, bytes, bytes, out, twos, kPlaces, MPI_INT, in,
            twos, kPlaces, MPI_INT, line);
  ALL_FORMS(Neighbor_alltoallw, Ineighbor_alltoallw, bytes, bytes, out, twos, kAddresses, types, in,
            twos, kAddresses, types, line);

  // Rank 0 sends to the other two.
  const int root = 0;
  const int others[] = {1, 2};
  MPI_Comm star;
  CALL(Dist_graph_create_adjacent, 0, 0, MPI_COMM_WORLD, rank != 0, &root, twos, rank == 0 ? 2 : 0,
       others, twos, MPI_INFO_NULL, 0, &star);
  CALL(Neighbor_alltoall, rank == 0 ? 16 : 0, rank == 0 ? 0 : 8, out, 2, MPI_INT, in, 2, MPI_INT,
       star);
  CALL(Neighbor_allgather, rank == 0 ? 8 : 0, rank == 0 ? 0 : 8, out, 2, MPI_INT, in, 2, MPI_INT,
       star);
  CALL(Comm_free, 0, 0, &line);
  CALL(Comm_free, 0, 0, &star);
}

// Ranks 0 and 1 face rank 2. The root is rank 0, and rank 1 takes no part.
static void BetweenGroups(void) {
  MPI_Comm side;
  MPI_Comm between;
  CALL(Comm_split, 0, 0, MPI_COMM_WORLD, rank == 2, 0, &side);
  CALL(Intercomm_create, 0, 0, side, 0, MPI_COMM_WORLD, rank == 2 ? 0 : 2, 7, &between);
  const int roots[] = {MPI_ROOT, MPI_PROC_NULL, 0};
  const int root = roots[rank];
  CALL(Bcast, (rank == 0) * 8, (rank == 2) * 8, out, 2, MPI_INT, root, between);
  CALL(Gather, (rank == 2) * 8, (rank == 0) * 8, out, 2, MPI_INT, in, 2, MPI_INT, root, between);
  CALL(Reduce, (rank == 2) * 8, (rank == 0) * 8, out, in, 2, MPI_INT, MPI_SUM, root, between);
  CALL(Allgather, 8, rank == 2 ? 16 : 8, out, 2, MPI_INT, in, 2, MPI_INT, between);
  if (rank == 1) CALL(Recv, 0, 4, in, 1, MPI_INT, 0, 0, between, MPI_STATUS_IGNORE);
  if (rank == 2) CALL(Send, 4, 0, out, 1, MPI_INT, 1, 0, between);
  if (rank == 2) EXPECT_MESSAGE(1, 4);
  CALL(Comm_free, 0, 0, &between);
  CALL(Comm_free, 0, 0, &side);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  StartExpecting();
  Rooted(MPI_COMM_WORLD);
  Unrooted(MPI_COMM_WORLD);
  Neighbourhoods();
  BetweenGroups();
  return FINALIZE();
}
