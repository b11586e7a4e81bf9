#include "client/agent/rank.h"

#include <sys/wait.h>

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "client/agent/describe.h"
#include "client/agent/sources/sources.h"
#include "core/os/clock.h"
#include "core/text/text.h"
#include "core/wire/codec.h"

namespace ranktap::agent {
namespace {

using segment::Phase;

// Open MPI's ranks exit a second after they lose their launcher.
constexpr absl::Duration kOrphansLast = absl::Seconds(5);

// A rank that was observed at first may come to be measured, by another agent.
constexpr uint64_t kFirstExactRevision = uint64_t{1} << 40;

}  // namespace

bool Rank::NoticeExit() {
  if (IsOver() || !process_.HasExited()) return false;
  exit_ = {process_.ExitStatus(), absl::Now(), SteadyNow()};
  if (segment_) segment_->NoticeExit();
  EndSources();
  exit_->ran_out_of_memory =
      exit_->status.value_or(SIGKILL) == SIGKILL && !has_stopped() && cgroup_.SawKill();
  return true;
}

void Rank::LoseLauncher() { lost_launcher_at_ = SteadyNow(); }

// One that has just exited may have been measured too, and its exit is then the other agent's news.
void Rank::Detach(bool is_superseded) {
  if (!outside_ || detached_at_ || (exit_ && !is_superseded)) return;
  detached_at_ = EndOrNow();
  is_superseded_ = is_superseded;
  if (!exit_) Read();
  EndSources();
}

void Rank::EndSources() {
  if (outside_) outside_->Stop();
  for (const std::unique_ptr<Source>& source : sources_) source->End();
}

absl::Time Rank::EndOrNow() const {
  return detached_at_ ? *detached_at_ : exit_ ? exit_->at : SteadyNow();
}

v1::Place Rank::MainPlace() const {
  return segment_ ? segment_->watch().MainPlace() : outside_ ? outside_->Place() : v1::Place();
}

void Rank::Begin(int32_t number, segment::RecordRoutes& routes, segment::SiteMerger merger,
                 Watches watches) {
  number_ = number;
  program_ =
      ValidUtf8(ProgramName(segment_ ? ArgumentsIn(segment_->header()) : process_.Arguments()));
  began_at_ = EndOrNow();
  cpu_time_at_start_ = process_.CpuNanoseconds();
  if (segment_) segment_->Begin(process_, routes, std::move(merger));
  // In another namespace of processes, the rank's own id for its thread means nothing here.
  const pid_t told = segment_ ? segment_->header().main_thread_id : 0;
  subject_.main_thread = std::ranges::count(process_.Threads(), told) > 0 ? told : process_.pid();
  subject_.view = segment_ ? &segment_->view() : nullptr;
  subject_.watches = watches;
  sources_ = SourcesOf(subject_);
  if (IsOver()) EndSources();
}

uint64_t Rank::CpuNanoseconds() {
  if (segment_) cpu_time_at_start_ = segment_->header().cpu_nanoseconds_at_start;
  const uint64_t all = IsOver() ? 0 : process_.CpuNanoseconds();
  return cpu_time_ = std::max(cpu_time_, all - std::min(all, cpu_time_at_start_));
}

void Rank::Read() {
  const bool is_active = IsActive();
  Figures now;
  if (segment_) {
    now = segment_->Read();
  } else {
    now.Set(kTime, absl::ToInt64Nanoseconds(EndOrNow() - began_at_));
    if (outside_) outside_->Read(vitals_, now);
  }
  CountSuspension(now);
  // A process that is on its way out is read once more, so that its last snapshot stands.
  if (!exit_ && (is_active || now[kTime] != vitals_[kTime])) {
    for (const std::unique_ptr<Source>& source : sources_) source->Read(now);
  }
  vitals_.AdvanceTo(now);
  read_time_ = absl::Now();
  read_at_ = SteadyNow();
}

// A suspension counts where the rank was. It takes up most of the time since the last read.
void Rank::CountSuspension(Figures& now) {
  for (Metric metric : {kSuspendedTime, kSuspendedMpiTime}) now.Set(metric, vitals_[metric]);
  const uint64_t passed = now[kTime] - std::min(now[kTime], vitals_[kTime]);
  const uint64_t suspended = std::min(unread_suspension_ns_, passed);
  if (suspended == 0) return;
  unread_suspension_ns_ -= suspended;
  const double in_mpi =
      static_cast<double>(now[kMpiTime] - vitals_[kMpiTime] + now[kIoTime] - vitals_[kIoTime]) /
      static_cast<double>(passed);
  now.Add(kSuspendedTime, suspended);
  now.Add(kSuspendedMpiTime,
          static_cast<uint64_t>(std::min(in_mpi, 1.0) * static_cast<double>(suspended)));
}

void Rank::AddSuspension(absl::Duration time, bool goes_on) {
  unread_suspension_ns_ += absl::ToInt64Nanoseconds(time);
  if (goes_on) return;
  Read();
  if (segment_) segment_->watch().DiscardCollectiveTiming();
}

std::optional<v1::Standing> Rank::Look() {
  if (!IsActive()) return std::nullopt;
  std::optional<v1::Standing> standing = segment_   ? segment_->Look()
                                         : outside_ ? outside_->Look()
                                                    : std::nullopt;
  if (standing) standing->set_rank(number_);
  return standing;
}

void Rank::AddTo(Window& window, const HistoryNames& names) {
  if (segment_) segment_->watch().TakeSamples(number_, window.samples);
  if (vitals_ == windowed_vitals_) return;
  const Figures change = vitals_.Since(std::exchange(windowed_vitals_, vitals_));
  window.vitals[{0, number_}] = change;
  if (segment_) segment_->AddRowsTo(window, number_, change[kTime], names);
}

std::optional<v1::Snapshot> Rank::TakeSnapshot(const std::string& node, absl::Time job_start,
                                               const PathNamer& namer) {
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
  for (const std::unique_ptr<Source>& source : sources_) source->Describe(rank);
  *rank.mutable_read_time() = ToProto(read_time_);
  rank.set_read_ns(absl::ToInt64Nanoseconds(read_at_ - job_start));
  *rank.mutable_totals() = Encode(vitals_);
  snapshot.set_revision(++revision_ + (segment_ ? kFirstExactRevision : 0));
  Profile rows = segment_ ? segment_->SumProfile() : Profile();
  for (const std::unique_ptr<Source>& source : sources_) source->AddRows(namer, rows);
  if (!rows.rows().empty()) *snapshot.mutable_rows() = Encode(rows);
  return snapshot;
}

void Rank::DescribeState(v1::Rank& rank) {
  if (segment_) segment_->Describe(rank);
  if (vitals_[kSuspendedTime] > 0)
    rank.add_notices(
        "For a while all ranks of the node were stopped. That time counts in the call or region "
        "that each was in, but not in the verdict, the job's efficiency or findings of slowness.");

  if (!segment_) return DescribeObserved(rank);
  const bool left_in_order = has_stopped() || (exit_ && exit_->status && WIFEXITED(*exit_->status));
  const bool may_leave = IsIn(Phase::kNoMpi) || IsIn(Phase::kBetweenSessions);
  if (IsIn(Phase::kFinalized) || (may_leave && left_in_order))
    return rank.set_state(v1::Rank::FINISHED);
  if (!exit_ && !is_aborting()) return rank.set_state(v1::Rank::RUNNING);
  DescribeDeath(rank);
}

void Rank::DescribeObserved(v1::Rank& rank) {
  rank.set_is_observed(true);
  rank.set_is_superseded(is_superseded_);
  if (outside_) outside_->Describe(rank);
  if (detached_at_) return rank.set_state(v1::Rank::DETACHED);
  if (!exit_) return rank.set_state(v1::Rank::RUNNING);
  if (exit_->status == 0) return rank.set_state(v1::Rank::FINISHED);
  if (exit_->status || exit_->ran_out_of_memory) return DescribeDeath(rank);
  rank.set_state(v1::Rank::ENDED);
  *rank.mutable_last_place() = MainPlace();
  *rank.mutable_end_time() = ToProto(exit_->time);
}

void Rank::DescribeDeath(v1::Rank& rank) {
  rank.set_state(v1::Rank::DIED);
  const std::optional<int> status = exit_ ? exit_->status : std::nullopt;
  if (is_aborting()) {
    rank.set_called_abort(true);
    rank.set_ending(absl::StrCat("called MPI_Abort with code ", segment_->header().abort_code));
  } else if (exit_ && exit_->ran_out_of_memory) {
    rank.set_ran_out_of_memory(true);
    rank.set_ending("was killed for running out of memory");
  } else if (status && WIFSIGNALED(*status)) {
    rank.set_signal(WTERMSIG(*status));
    rank.set_ending(absl::StrCat("was killed by ", SignalName(rank.signal())));
  } else if (status) {
    rank.set_ending(absl::StrCat("exited with status ", WEXITSTATUS(*status),
                                 segment_ ? " before MPI_Finalize" : ""));
  } else {
    rank.set_ending(has_stopped() ? "exited before MPI_Finalize" : "died");
    rank.set_ending_is_unknown(!has_stopped());
  }
  if (const int signal = segment_ ? segment_->header().handled_signal.load() : 0;
      signal != 0 && rank.signal() == 0) {
    rank.set_signal(signal);
    absl::StrAppend(rank.mutable_ending(), " in its handler of ", SignalName(signal));
  }
  has_lost_launcher_ |= lost_launcher_at_ && EndOrNow() - *lost_launcher_at_ < kOrphansLast;
  rank.set_lost_its_launcher(has_lost_launcher_);
  *rank.mutable_last_place() = MainPlace();
  if (exit_ && !is_aborting()) *rank.mutable_end_time() = ToProto(exit_->time);
}

}  // namespace ranktap::agent
