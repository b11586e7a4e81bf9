#include "client/agent/sources/process_source.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/agent/proc/cgroup.h"
#include "core/text/text.h"
#include "core/wire/rank_list.h"

namespace ranktap::agent {

namespace {

std::string CpuModel() {
  std::ifstream lines("/proc/cpuinfo");
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("model name"))
      return ValidUtf8(absl::StripAsciiWhitespace(line.substr(line.find(':') + 1)));
  }
  return "";
}

// "0-3,8".
std::string CoresOfThreads(const Process& process) {
  return absl::StrJoin(RangesOf(process.Cores()), ",", [](std::string* text, const auto& range) {
    absl::StrAppend(text, range.first());
    if (range.last() > range.first()) absl::StrAppend(text, "-", range.last());
  });
}

}  // namespace

ProcessSource::ProcessSource(const Subject& rank)
    : rank_(rank), queue_time_at_start_(rank.process.QueueNanoseconds()) {
  const MemoryCgroup::Limit limit = MemoryCgroup(rank.process.pid()).TightestLimit();
  resources_.set_memory_limit_bytes(limit.bytes);
  resources_.set_memory_pool(limit.pool);
  static const auto& cpu_model = *new std::string(CpuModel());
  resources_.set_cpu_model(cpu_model);
  resources_.set_node_cores(static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN)));
}

void ProcessSource::Read(Figures& totals) {
  totals.Set(kCpuTime, rank_.cpu_nanoseconds());
  totals.Set(kQueueTime, std::max(rank_.process.QueueNanoseconds(), queue_time_at_start_) -
                             queue_time_at_start_);
  const Process::Status status = rank_.process.ReadStatus();
  totals.Set(kPeakRss, status.peak_resident_bytes);
  resources_.set_threads(std::max(resources_.threads(), status.threads));
  // A runtime may narrow the first thread's cores to one, once it has bound the others.
  const bool has_changed = status.cores != first_cores_ || threads_bound_ != status.threads;
  if (std::string cores = has_changed ? CoresOfThreads(rank_.process) : ""; !cores.empty())
    resources_.set_cores(std::move(cores));
  first_cores_ = status.cores;
  threads_bound_ = status.threads;
}

}  // namespace ranktap::agent
