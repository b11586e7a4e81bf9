// A small simulation with two planted faults, which docs/tutorial.md tracks down. It is plain MPI,
// and knows nothing of ranktap.
//
//   mpicc -g tutorial.c -o tutorial
//   mpirun -n 3 ./tutorial hang    # never ends
//   mpirun -n 3 ./tutorial slow    # ends, but late
//   mpirun -n 3 ./tutorial         # has neither fault

#include <mpi.h>
#include <stdio.h>
#include <string.h>

enum { kSteps = 60, kCells = 100000, kRefinement = 100 };

// Newton's method. For a negative number it never settles.
static double SquareRoot(double square) {
  double x = 1;
  while (x * x - square > 1e-9 || square - x * x > 1e-9) x = (x + square / x) / 2;
  return x;
}

static double UpdateCells(int cells) {
  double energy = 0;
  for (int cell = 0; cell < cells; ++cell) energy += 1.0 / cells / (1 + energy);
  return energy;
}

int main(int argc, char** argv) {
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const int hang = argc > 1 && strcmp(argv[1], "hang") == 0;
  const int slow = argc > 1 && strcmp(argv[1], "slow") == 0;
  const int cells = slow && rank == 2 ? kRefinement * kCells : kCells;

  double total = 0;
  for (int step = 0; step < kSteps; ++step) {
    double energy = UpdateCells(cells);
    if (hang && rank == 1 && step == 10) energy = -energy;
    const double speed = SquareRoot(2 * energy);
    MPI_Allreduce(&speed, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  }

  if (rank == 0) printf("the speeds add up to %.3f\n", total);
  return MPI_Finalize();
}
