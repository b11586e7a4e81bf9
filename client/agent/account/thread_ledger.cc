#include "client/agent/account/thread_ledger.h"

#include <algorithm>

#include "core/model/path.h"

namespace ranktap::agent {

ThreadLedger::ThreadLedger(const Process& process, pid_t main_thread, double others_cpu_ns)
    : process_(process), main_thread_(main_thread), others_cpu_ns_(others_cpu_ns) {
  for (pid_t id : process.Threads()) threads_[id].cpu_ns = process.CpuNanosecondsOf(id);
}

void ThreadLedger::Follow(double others_cpu_ns, double time_ns, double outside_mpi_ns,
                          const Sightings& seen) {
  constexpr size_t kMostFunctions = 100;
  for (const auto& [id, worker] : seen.workers)
    threads_[id].useful_share = worker.useful / worker.looks;
  // The two counts behind it are not read at one moment, so a little of it is noise.
  if (others_cpu_ns - others_cpu_ns_ > std::max(5e6, time_ns / 100)) ReadThreads(others_cpu_ns);

  most_working_threads_ = std::max(most_working_threads_, seen.working_threads);
  worker_ns_ += (seen.team_size - 1) * time_ns;
  if (seen.team.looks > 0) recent_ = seen.team;
  for (int kind : {kInSerialCode, kInUnevenCode}) {
    for (const auto& [function, threads] : recent_.idle[kind]) {
      const bool has_room =
          idle_ns_[kind].size() < kMostFunctions || idle_ns_[kind].contains(function);
      if (seen.team_size > 1)
        idle_ns_[kind][has_room ? function : ""] += outside_mpi_ns * threads / recent_.looks;
    }
  }
}

void ThreadLedger::ReadThreads(double others_cpu_ns) {
  constexpr size_t kMostWorkers = 1024;
  double left_ns = others_cpu_ns - std::exchange(others_cpu_ns_, others_cpu_ns);
  std::map<pid_t, Thread> living;
  for (pid_t id : process_.Threads()) {
    if (id == main_thread_) continue;
    Thread& thread = living[id] = threads_[id];
    const uint64_t cpu_ns = std::max(process_.CpuNanosecondsOf(id), thread.cpu_ns);
    const auto used = static_cast<double>(cpu_ns - std::exchange(thread.cpu_ns, cpu_ns));
    if (used > 0 && thread.number < 0 && workers_.size() < kMostWorkers) {
      thread.number = static_cast<int>(workers_.size());
      workers_.emplace_back();
    }
    Times& times = thread.number < 0 ? unfollowed_ : workers_[thread.number];
    times = {times.cpu_ns + used, times.useful_ns + used * thread.useful_share};
    left_ns -= used;
  }
  threads_ = std::move(living);
  // Less is lag, which the next reading makes up for.
  if (left_ns < 20e6) others_cpu_ns_ -= std::exchange(left_ns, 0);
  unfollowed_ = {unfollowed_.cpu_ns + left_ns, unfollowed_.useful_ns + left_ns};
}

void ThreadLedger::Fill(Figures& totals) const {
  double useful_ns = unfollowed_.useful_ns;
  for (const Times& worker : workers_) useful_ns += worker.useful_ns;
  totals.SetNumber(kWorkerTime, worker_ns_);
  totals.SetNumber(kWorkerUsefulTime, useful_ns);
  totals.SetNumber(kSerialIdleTime, SumOf(idle_ns_[kInSerialCode]));
  totals.SetNumber(kUnevenIdleTime, SumOf(idle_ns_[kInUnevenCode]));
}

}  // namespace ranktap::agent
