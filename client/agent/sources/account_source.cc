#include "client/agent/sources/account_source.h"

#include "absl/strings/str_cat.h"
#include "core/wire/account.h"

namespace ranktap::agent {

AccountSource::AccountSource(const Subject& rank)
    : rank_(rank),
      main_(rank.process.pid(), rank.main_thread),
      io_(absl::StrCat("/proc/", rank.process.pid(), "/io")),
      io_at_start_(IoCounts::In(io_.Read())),
      watched_(rank.watches.account->Add(
          rank.process.pid(), rank.main_thread,
          rank.view == nullptr ? std::nullopt : std::optional(*rank.view))) {}

void AccountSource::Read(Figures& totals) {
  constexpr double kMostNsForByte = 2;
  constexpr double kMostNsForCall = 5000;
  const IoCounts io = IoCounts::In(io_.Read());
  const std::optional<ThreadFiles::Times> times = main_.ReadTimes();
  if (!times || watched_ == nullptr) return;
  const auto set = [&](Metric metric, uint64_t IoCounts::*count) {
    totals.Set(metric, std::max(io.*count, io_at_start_.*count) - io_at_start_.*count);
  };
  set(kProcessReadBytes, &IoCounts::read_bytes);
  set(kProcessWrittenBytes, &IoCounts::written_bytes);
  set(kProcessIoCalls, &IoCounts::calls);

  const Sightings seen = watched_->Take();
  if (!seen.obstacle.empty()) obstacle_ = seen.obstacle;
  const Clocks now = {
      .time = totals.Number(kTime),
      .in_mpi = totals.Number(kMpiTime) + totals.Number(kIoTime),
      .in_mpi_files = totals.Number(kIoTime),
      .polling = totals.Number(kPollingTime),
      .suspended = totals.Number(kSuspendedTime),
      .suspended_in_mpi = totals.Number(kSuspendedMpiTime),
      .on_core = static_cast<double>(times->on_core_ns),
      .in_kernel = obstacle_.empty() ? 0 : static_cast<double>(main_.ReadStat().kernel_ns),
      .queued = static_cast<double>(times->queued_ns),
      .usual_io = kMostNsForByte * static_cast<double>(io.bytes()) +
                  kMostNsForCall * static_cast<double>(io.calls)};
  const double others_cpu_ns = static_cast<double>(rank_.process.CpuNanoseconds()) - now.on_core;
  if (!ledger_) {
    ledger_.emplace(first_ = last_ = now, rank_.view != nullptr);
    threads_.emplace(rank_.process, rank_.main_thread, others_cpu_ns);
  }
  const Clocks before = std::exchange(last_, now);
  ledger_->Follow(now, seen);
  threads_->Follow(others_cpu_ns, now.time - before.time,
                   std::max(now.time - before.time - now.in_mpi + before.in_mpi, 0.0), seen);
  ledger_->Fill(totals);
  threads_->Fill(totals);
}

void AccountSource::Describe(v1::Rank& rank) const {
  if (threads_) rank.mutable_resources()->set_working_threads(threads_->most_working_threads());
  if (!obstacle_.empty())
    rank.add_notices(absl::StrCat(
        kCoarseAccountNotice,
        ": threads that spin, also for a GPU, count as useful, and formatting for a file as "
        "computing. It could not be sampled: ",
        obstacle_, "."));
}

void AccountSource::AddRows(const PathNamer& name, Profile& rows) const {
  constexpr double kLeastNs = 1e6;
  if (!ledger_) return;
  for (const auto& [file, time_ns] : ledger_->file_ns()) {
    if (time_ns >= kLeastNs || last_.in_mpi_files > 0)
      rows[{name(PathKind::kFile, file)}].SetNumber(kTime, time_ns);
  }
  for (int kind : {kInSerialCode, kInUnevenCode}) {
    for (const auto& [function, time_ns] : threads_->idle_ns(kind))
      rows[{name(PathKind::kIdleThreads, function), kind}].SetNumber(kTime, time_ns);
  }
  const auto add_thread = [&](int64_t number, ThreadLedger::Times times) {
    if (number != 0 && times.cpu_ns < kLeastNs) return;
    Figures& row = rows[{name(PathKind::kThread, ""), number}];
    row.SetNumber(kCpuTime, times.cpu_ns);
    row.SetNumber(kUsefulTime, std::min(times.useful_ns, times.cpu_ns));
  };
  add_thread(0, {last_.on_core - first_.on_core, ledger_->useful_ns()});
  for (int64_t number = 0; const ThreadLedger::Times& worker : threads_->workers())
    add_thread(++number, worker);
  add_thread(-1, threads_->unfollowed());
}

}  // namespace ranktap::agent
