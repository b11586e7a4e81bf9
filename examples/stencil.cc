// Heat spreads through a square plate whose top edge is held hot. Each rank owns a strip of rows
// and relaxes it by Jacobi's method. The regions tell ranktap what the phases are called.
//
//   mpicxx -O2 stencil.cc $(pkg-config --cflags --libs ranktap) -o stencil
//   ranktap run -- mpirun -n 4 ./stencil [SIZE [STEPS]]

#include <mpi.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <ranktap.hpp>
#include <vector>

namespace {

// Rows 1 to `rows` are ours. Rows 0 and `rows` + 1 copy a neighbour's, or are the plate's edge.
class Strip {
 public:
  Strip(int size, int rank, int ranks)
      : columns_(size + 2),
        rows_(size / ranks + (rank < size % ranks ? 1 : 0)),
        above_(rank > 0 ? rank - 1 : MPI_PROC_NULL),
        below_(rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL),
        heat_(static_cast<size_t>(rows_ + 2) * columns_) {
    if (above_ == MPI_PROC_NULL) std::fill_n(Row(heat_, 0), columns_, 100.0);
    next_ = heat_;
  }

  void ExchangeHalos() {
    RANKTAP_SCOPE("halo");
    MPI_Request requests[4];
    MPI_Irecv(Row(heat_, 0), columns_, MPI_DOUBLE, above_, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(Row(heat_, rows_ + 1), columns_, MPI_DOUBLE, below_, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Isend(Row(heat_, 1), columns_, MPI_DOUBLE, above_, 0, MPI_COMM_WORLD, &requests[2]);
    MPI_Isend(Row(heat_, rows_), columns_, MPI_DOUBLE, below_, 0, MPI_COMM_WORLD, &requests[3]);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
  }

  // Sets each point to the mean of its neighbours, and returns the greatest change.
  double Relax() {
    RANKTAP_SCOPE("relax");
    double change = 0;
    for (int row = 1; row <= rows_; ++row) {
      const double* here = Row(heat_, row);
      double* next = Row(next_, row);
      for (int i = 1; i + 1 < columns_; ++i) {
        next[i] = (here[i - 1] + here[i + 1] + here[i - columns_] + here[i + columns_]) / 4;
        change = std::max(change, std::abs(next[i] - here[i]));
      }
    }
    heat_.swap(next_);
    return change;
  }

 private:
  double* Row(std::vector<double>& grid, int row) const {
    return &grid[static_cast<size_t>(row) * columns_];
  }

  int columns_;
  int rows_;
  int above_;
  int below_;
  std::vector<double> heat_;
  std::vector<double> next_;
};

double GreatestOverRanks(double change) {
  RANKTAP_SCOPE("residual");
  MPI_Allreduce(MPI_IN_PLACE, &change, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return change;
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int size = std::max(argc > 1 ? std::atoi(argv[1]) : 1000, ranks);
  const int steps = argc > 2 ? std::atoi(argv[2]) : 20000;

  Strip strip(size, rank, ranks);
  double residual = HUGE_VAL;
  int step = 0;
  while (step < steps && residual > 1e-6) {
    RANKTAP_SCOPE("step");
    strip.ExchangeHalos();
    const double change = strip.Relax();
    if (++step % 10 == 0) residual = GreatestOverRanks(change);
  }
  if (rank == 0) std::printf("%d steps, residual %.6g\n", step, residual);
  return MPI_Finalize();
}
