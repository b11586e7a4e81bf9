/* The least that any tool pays, to set beside what ranktap does. Preloaded, it only counts and
 * times the calls of hot_path.cc. As a peer of regions.cc, it makes two calls that return at once.
 */

#include <mpi.h>
#include <stdint.h>
#include <x86intrin.h>

uint64_t calls, ticks;

#define TIMED(Name, parameters, ...)            \
  int MPI_##Name parameters {                   \
    const uint64_t start = __rdtsc();           \
    const int error = PMPI_##Name(__VA_ARGS__); \
    ticks += __rdtsc() - start;                 \
    ++calls;                                    \
    return error;                               \
  }
#define MESSAGE(qualifier) \
  qualifier void *buffer, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm

TIMED(Send, (MESSAGE(const)), buffer, count, type, peer, tag, comm)
TIMED(Recv, (MESSAGE(), MPI_Status* status), buffer, count, type, peer, tag, comm, status)
TIMED(Isend, (MESSAGE(const), MPI_Request* request), buffer, count, type, peer, tag, comm, request)
TIMED(Irecv, (MESSAGE(), MPI_Request* request), buffer, count, type, peer, tag, comm, request)
TIMED(Waitall, (int count, MPI_Request requests[], MPI_Status* statuses), count, requests, statuses)
TIMED(Sendrecv,
      (const void* out, int out_count, MPI_Datatype out_type, int to, int out_tag, MESSAGE(),
       MPI_Status* status),
      out, out_count, out_type, to, out_tag, buffer, count, type, peer, tag, comm, status)
TIMED(Allreduce,
      (const void* out, void* in, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm), out, in,
      count, type, op, comm)

int nothing(void) { return 0; }

void visit(int times) {
  for (int i = 0; i < 2 * times; ++i) nothing();
}
