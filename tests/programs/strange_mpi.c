// With LIBRARY, an MPI of an ABI that nobody knows; without, a program that uses it.

#include <stdio.h>
#include <unistd.h>

long MPI_Send(long a, long b, long c, long d, long e, long f, long g);
int MPI_Init(int* argc, char*** argv);

#ifdef LIBRARY
int PMPI_Init(int* argc, char*** argv) { return *argc + (argv == NULL); }
int MPI_Init(int* argc, char*** argv) { return PMPI_Init(argc, argv); }
long PMPI_Send(long a, long b, long c, long d, long e, long f, long g) {
  return a + b + c + d + e + f + g;
}
long MPI_Send(long a, long b, long c, long d, long e, long f, long g) {
  return PMPI_Send(a, b, c, d, e, f, g);
}
#else
int main(int argc, char** argv) {
  printf("%d ", MPI_Init(&argc, &argv));
  printf("%ld\n", MPI_Send(1, 2, 3, 4, 5, 6, 1L << 40));
  while (argc > 1 && access("stop", F_OK) != 0) usleep(10000);
}
#endif
