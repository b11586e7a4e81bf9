// For programs that state what ranktap must count. Each rank writes its own file, and
// tests/harness/expectations.py holds the profile to their sum.

#pragma once

#include <mpi.h>
#include <stdio.h>

// Open MPI 5 says that it is MPI 3.1, but has all of MPI 4 except the large counts.
#define HAS_MPI_4 (MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5)

static int rank;
static FILE* expectations;

static void StartExpecting(void) {
  char name[32];
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  snprintf(name, sizeof name, "expected.%d", rank);
  expectations = fopen(name, "w");
}

// Calls the function. For a file, to send is to write.
#define CALL(Name, sent, received, ...)                                         \
  (fprintf(expectations, "call MPI_%s 1 %lld %lld\n", #Name, (long long)(sent), \
           (long long)(received)),                                              \
   MPI_##Name(__VA_ARGS__))

#define EXPECT_MESSAGE(peer, bytes) \
  fprintf(expectations, "peer %d 1 %lld\n", peer, (long long)(bytes))

#define WAIT(request) CALL(Wait, 0, 0, &(request), MPI_STATUS_IGNORE)
#define FINALIZE() CALL(Finalize, 0, 0, )
