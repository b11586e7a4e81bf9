#include "client/agent/rank.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "core/clock.h"
#include "core/text.h"

namespace ranktap::agent {
namespace {

using segment::Phase;

constexpr std::pair<segment::Caveat, const char*> kCaveats[] = {
    {segment::kFoldedRegions,
     "Regions past the memory cap, or more than 255 deep, are folded into (other)."},
    {segment::kFoldedTraffic,
     "Past the memory cap, new call sites are merged and new peers are left out."},
    {segment::kOutOfMemory, "ranktap's memory is used up: some calls are not counted."},
    {segment::kPaused,
     "MPI_Pcontrol(0) was called: calls made while it held are left out, and their time shows as "
     "compute."},
    {segment::kExchangesEstimated,
     "MPI_Isendrecv has no status to trust, so the size of its receive buffer is counted."},
    {segment::kAnotherTool,
     "Another MPI tool is loaded: calls that it does not pass on through PMPI are not counted, and "
     "sites are its own."},
};

// Ten milliseconds give the tick's length to a few parts in a million.
double NanosecondsPerTick(segment::Clock clock, segment::Instant origin) {
  const auto age = absl::Nanoseconds(segment::MonotonicNanoseconds() - origin.nanoseconds);
  absl::SleepFor(std::min(absl::Milliseconds(10) - age, absl::Milliseconds(10)));
  const segment::Instant now = segment::Instant::Now(clock);
  return static_cast<double>(now.nanoseconds - origin.nanoseconds) /
         static_cast<double>(now.ticks - origin.ticks);
}

}  // namespace

std::unique_ptr<Rank> Rank::Attach(pid_t pid, int memfd) {
  struct stat status {};
  const int seals = fcntl(memfd, F_GET_SEALS);
  if (seals < 0 || (seals & F_SEAL_SHRINK) == 0 || fstat(memfd, &status) != 0 ||
      status.st_size != segment::kBytes) {
    return nullptr;
  }
  void* segment = mmap(nullptr, segment::kBytes, PROT_READ | PROT_WRITE, MAP_SHARED, memfd, 0);
  if (segment == MAP_FAILED) return nullptr;
  std::unique_ptr<Rank> rank(new Rank(pid, segment));
  return rank->header().version == segment::kVersion ? std::move(rank) : nullptr;
}

Rank::~Rank() { munmap(segment_, segment::kBytes); }

bool Rank::NoticeExit() {
  if (has_exited_ || !process_.HasExited()) return false;
  exit_status_ = process_.ExitStatus();
  exit_ticks_ = clock().Now();
  ran_out_of_memory_ = exit_status_.value_or(SIGKILL) == SIGKILL && header().stopped_at == 0 &&
                       oom_witness_.SawKill();
  return has_exited_ = true;
}

void Rank::Begin(segment::Reader::PathSink path_sink) {
  number_ = header().rank;
  reader_.emplace(segment_, NanosecondsPerTick(clock(), header().origin), std::move(path_sink));
}

void Rank::Read() {
  const bool is_active = IsActive();
  reader_->Read(has_exited_ ? exit_ticks_ : clock().Now());
  Figures vitals = reader_->vitals();
  // A process that is on its way out is read once for these, so that its last snapshot stands.
  if (!has_exited_ && (is_active || vitals[kTime] != vitals_[kTime])) {
    const uint64_t cpu_time = process_.CpuNanoseconds();
    vitals[kCpuTime] = cpu_time - std::min(cpu_time, header().cpu_nanoseconds_at_start.load());
    vitals[kPeakRss] = process_.PeakResidentBytes();
  }
  for (Metric metric : kAllMetrics) vitals_[metric] = std::max(vitals_[metric], vitals[metric]);
  read_time_ = absl::Now();
}

void Rank::AddTo(Window& window) {
  if (vitals_ == windowed_vitals_) return;
  window.vitals[{0, number_}] = vitals_.Since(std::exchange(windowed_vitals_, vitals_));
  const std::vector<size_t>& positions = reader_->headline_rows();
  windowed_rows_.resize(positions.size());
  for (size_t i = 0; i < positions.size(); ++i) {
    const auto& [key, figures] = reader_->profile().rows()[positions[i]];
    if (figures == windowed_rows_[i]) continue;
    window.rows[key].Merge(
        Spreads::Of(number_, figures.Since(std::exchange(windowed_rows_[i], figures))));
  }
}

std::optional<v1::Snapshot> Rank::TakeSnapshot(const std::string& node) {
  v1::Snapshot snapshot;
  v1::Rank& rank = *snapshot.mutable_rank();
  DescribeState(rank);
  const std::string state = rank.SerializeAsString();
  if (state == snapshot_state_ && vitals_ == snapshot_vitals_) return std::nullopt;
  snapshot_state_ = state;
  snapshot_vitals_ = vitals_;

  rank.set_rank(number_);
  rank.set_node(node);
  rank.set_pid(process_.pid());
  *rank.mutable_read_time() = ToProto(read_time_);
  *rank.mutable_totals() = Encode(vitals_);
  snapshot.set_revision(++revision_);
  *snapshot.mutable_rows() = Encode(reader_->profile());
  return snapshot;
}

void Rank::DescribeState(v1::Rank& rank) const {
  for (const auto& [caveat, text] : kCaveats) {
    if ((header().caveats & caveat) != 0) rank.add_notices(text);
  }
  if (const uint64_t misuses = header().misuses; misuses != 0) {
    rank.add_notices(absl::StrCat("Regions were misused ", Plural(misuses, "time"), "."));
  }

  const Phase now = phase();
  const bool was_killed = exit_status_ && WIFSIGNALED(*exit_status_);
  const bool left_in_order = header().stopped_at != 0 || (exit_status_ && !was_killed);
  rank.set_state(v1::Rank::DIED);
  if (now == Phase::kFinalized || (now == Phase::kNoMpi && left_in_order)) {
    rank.set_state(v1::Rank::FINISHED);
  } else if (now == Phase::kAborting) {
    rank.set_ending(absl::StrCat("called MPI_Abort with code ", header().abort_code));
  } else if (!has_exited_) {
    rank.set_state(v1::Rank::RUNNING);
  } else if (ran_out_of_memory_) {
    rank.set_ending("was killed for running out of memory");
  } else if (was_killed) {
    rank.set_signal(WTERMSIG(*exit_status_));
    rank.set_ending(absl::StrCat("was killed by ", SignalName(rank.signal())));
  } else if (exit_status_) {
    rank.set_ending(
        absl::StrCat("exited with status ", WEXITSTATUS(*exit_status_), " before MPI_Finalize"));
  } else {
    rank.set_ending(left_in_order ? "exited before MPI_Finalize" : "died");
  }
}

}  // namespace ranktap::agent
