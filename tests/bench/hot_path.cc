// What a tool that is preloaded adds to an MPI call, on one rank. With the argument "spaced", the
// calls never make a burst, so ranktap times each.

#include <string_view>

#include "tests/bench/bare.h"
#include "tests/bench/compare.h"

namespace {

bool is_spaced = false;

// A batch lies between two barriers, as a latency test's loop does.
template <class Work>
auto Framed(Work work) {
  return [work, done = 0]() mutable {
    if (done == 0) MPI_Barrier(MPI_COMM_SELF);
    work();
    if (++done % 50 == 0 && is_spaced) {
      const auto end = std::chrono::steady_clock::now() + std::chrono::nanoseconds(2500);
      while (std::chrono::steady_clock::now() < end) continue;
    }
    if (done == ranktap::bench::kBatch) done = 0, MPI_Barrier(MPI_COMM_SELF);
  };
}

template <class Bare, class Measured>
void Compare(benchmark::State& state, double goal, int calls, Bare bare, Measured measured) {
  ranktap::bench::Compare(state, goal, calls, Framed(bare), Framed(measured));
}

// A real message to this rank, between a bare receive and a bare wait.
void Send(benchmark::State& state) {
  const auto exchange = [irecv = BARE(Irecv), wait = BARE(Wait)](auto send) {
    return [=] {
      double out = 0;
      double in = 0;
      MPI_Request request{};
      irecv(&in, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &request);
      send(&out, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
      wait(&request, MPI_STATUS_IGNORE);
    };
  };
  Compare(state, 1.25, 1, exchange(BARE(Send)), exchange(MPI_Send));
}

void Recv(benchmark::State& state) {
  const auto exchange = [isend = BARE(Isend), wait = BARE(Wait)](auto recv) {
    return [=] {
      double out = 0;
      double in = 0;
      MPI_Request request{};
      isend(&out, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &request);
      recv(&in, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      wait(&request, MPI_STATUS_IGNORE);
    };
  };
  Compare(state, 1.25, 1, exchange(BARE(Recv)), exchange(MPI_Recv));
}

template <class Work>
void CompareMpi(benchmark::State& state, double goal, int calls, Work work) {
  struct Functions {
    decltype(&MPI_Sendrecv) sendrecv;
    decltype(&MPI_Irecv) irecv;
    decltype(&MPI_Isend) isend;
    decltype(&MPI_Waitall) waitall;
    decltype(&MPI_Allreduce) allreduce;
    decltype(&MPI_Iprobe) iprobe;
  };
  const Functions bare = {BARE(Sendrecv), BARE(Irecv),     BARE(Isend),
                          BARE(Waitall),  BARE(Allreduce), BARE(Iprobe)};
  const Functions ours = {MPI_Sendrecv, MPI_Irecv,     MPI_Isend,
                          MPI_Waitall,  MPI_Allreduce, MPI_Iprobe};
  Compare(
      state, goal, calls, [&] { work(bare); }, [&] { work(ours); });
}

void Sendrecv(benchmark::State& state) {
  CompareMpi(state, 1.25, 1, [](const auto& mpi) {
    double values[2] = {};
    mpi.sendrecv(&values[0], 1, MPI_DOUBLE, 0, 0, &values[1], 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
  });
}

void IrecvIsendWaitall(benchmark::State& state) {
  CompareMpi(state, 1.0, 3, [](const auto& mpi) {
    double values[2] = {};
    MPI_Request requests[2];
    mpi.irecv(&values[0], 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &requests[0]);
    mpi.isend(&values[1], 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &requests[1]);
    mpi.waitall(2, requests, MPI_STATUSES_IGNORE);
  });
}

// What one wait adds for each of its 32 requests. Both sides post them through the tool.
void WaitallPerRequest(benchmark::State& state) {
  CompareMpi(state, 1.5, 32, [](const auto& mpi) {
    double values[32] = {};
    MPI_Request requests[32];
    for (int i = 0; i < 16; ++i)
      MPI_Irecv(&values[i], 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &requests[i]);
    for (int i = 16; i < 32; ++i)
      MPI_Isend(&values[i], 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &requests[i]);
    mpi.waitall(32, requests, MPI_STATUSES_IGNORE);
  });
}

void Allreduce(benchmark::State& state) {
  CompareMpi(state, 1.25, 1, [](const auto& mpi) {
    double values[2] = {};
    mpi.allreduce(&values[0], &values[1], 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  });
}

void EmptyIprobe(benchmark::State& state) {
  CompareMpi(state, 0.4, 1, [](const auto& mpi) {
    int found = 0;
    mpi.iprobe(0, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
  });
}

void EmptyTest(benchmark::State& state) {
  int never = 0;
  MPI_Request request{};
  MPI_Irecv(&never, 1, MPI_INT, 0, 1, MPI_COMM_WORLD, &request);
  const auto poll = [&](auto test) {
    return [&request, test] {
      int found = 0;
      test(&request, &found, MPI_STATUS_IGNORE);
    };
  };
  Compare(state, 0.4, 1, poll(BARE(Test)), poll(MPI_Test));
  MPI_Cancel(&request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

BENCHMARK(Send);
BENCHMARK(Recv);
BENCHMARK(Sendrecv);
BENCHMARK(IrecvIsendWaitall);
BENCHMARK(WaitallPerRequest);
BENCHMARK(Allreduce);
BENCHMARK(EmptyIprobe);
BENCHMARK(EmptyTest);

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  benchmark::Initialize(&argc, argv);
  is_spaced = argc > 1 && argv[1] == std::string_view("spaced");
  benchmark::RunSpecifiedBenchmarks();
  return MPI_Finalize();
}
