#include "client/agent/sources/process_source.h"

#include <unistd.h>

#include <algorithm>

#include "client/agent/proc/cgroup.h"

namespace ranktap::agent {

ProcessSource::ProcessSource(const Subject& rank)
    : rank_(rank), queue_time_at_start_(rank.process.QueueNanoseconds()) {
  const MemoryCgroup::Limit limit = MemoryCgroup(rank.process.pid()).TightestLimit();
  resources_.set_memory_limit_bytes(limit.bytes);
  resources_.set_memory_pool(limit.pool);
  resources_.set_node_cores(static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN)));
}

void ProcessSource::Read(Figures& totals) {
  totals.Set(kCpuTime, rank_.cpu_nanoseconds());
  totals.Set(kQueueTime, std::max(rank_.process.QueueNanoseconds(), queue_time_at_start_) -
                             queue_time_at_start_);
  const Process::Status status = rank_.process.ReadStatus();
  totals.Set(kPeakRss, status.peak_resident_bytes);
  resources_.set_threads(std::max(resources_.threads(), status.threads));
  if (!status.cores.empty()) resources_.set_cores(status.cores);
}

}  // namespace ranktap::agent
