// The whole API on two ranks. tour.F90 and tour.py do the same, and print the same.

#include <mpi.h>

#include <cstdio>
#include <ranktap.hpp>

int main(int argc, char** argv) {
  { RANKTAP_SCOPE("before"); }
  const ranktap::Profiler app;
  const int early_ranks = app.Reduce(MPI_COMM_WORLD).Get("before").ranks;
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);

  double joules = 0;
  const auto read_joules = [&] { return joules; };
  const ranktap::Profiler solver("solver", "cpu");
  solver.SetOwnGauge(read_joules);
  solver.SetComm(MPI_COMM_SELF);
  ranktap_count_received(7);
  {
    const ranktap::Epoch epoch("spin-up");
    for (int step = 0; step <= rank; ++step) {
      RANKTAP_SCOPE("step");
      const ranktap::Scope solve(solver, "solve");
      joules += 1.5;
      ranktap_count_work(100, 50, 8);
      ranktap_count_sent(10, 1 - rank);
      ranktap_pause("step");
      { const ranktap::Scope aside(ranktap_intern("aside")); }
      ranktap_resume("step");
    }
  }
  { RANKTAP_SCOPE("step"); }
  ranktap_value("residual", rank - 0.25);
  ranktap_progress(1 + rank, 4);
  ranktap_mark("half way");

  const ranktap::Profiler copy = solver.Copy("copy");
  copy.Merge(solver);
  solver.Reset();
  const ranktap::Profiler::TrafficSplit traffic = app.TakeTraffic();
  const ranktap::Summary all = app.Reduce();
  const ranktap::Summary doubled = copy.Reduce(MPI_COMM_WORLD);
  const ranktap_spread steps = all.InEpoch("spin-up").Get("step", "calls");
  ranktap_report_options options = {};
  options.columns = "calls,calls.max";
  options.order = "name";
  if (rank == 1) {
    std::printf("%d %d %d %d %d %d %d %d %d\n%s", early_ranks, static_cast<int>(steps.exact_sum),
                steps.max_rank, static_cast<int>(all.Sum("step", "", "flops")),
                static_cast<int>(doubled.Get("solve", "gauge").sum),
                copy.Reduce().Get("solve").ranks, solver.Read().Get("solve").ranks,
                static_cast<int>(traffic.inside.sent_bytes),
                static_cast<int>(traffic.outside.received_bytes), all.Report(options).c_str());
  }
  MPI_Finalize();
  RANKTAP_SCOPE("after");
}
