// A Kokkos program that knows nothing of ranktap.

#include <mpi.h>

#include <Kokkos_Core.hpp>
#include <cstdio>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  Kokkos::initialize(argc, argv);
  long sum = 0;
  for (int step = 0; step < 3; ++step) {
    Kokkos::Profiling::pushRegion("step");
    Kokkos::parallel_for("fill", 100, [](int) {});
    Kokkos::parallel_reduce(
        "add", 100, [](int i, long& part) { part += i; }, sum);
    Kokkos::parallel_scan("scan", 100, [](int i, long& part, bool) { part += i; });
    Kokkos::Profiling::popRegion();
  }
  std::printf("%ld\n", sum);
  Kokkos::finalize();
  return MPI_Finalize();
}
