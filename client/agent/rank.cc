#include "client/agent/rank.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <span>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "client/segment/caveats.h"
#include "core/os/clock.h"
#include "core/text/text.h"
#include "core/wire/codec.h"

namespace ranktap::agent {
namespace {

using segment::Phase;

// Gives the tick's length to a few parts in a million.
constexpr uint64_t kCalibrationNanoseconds = 10'000'000;
// Open MPI's ranks exit a second after they lose their launcher.
constexpr uint64_t kOrphansLastNanoseconds = 5'000'000'000;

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
  exit_time_ = absl::Now();
  ran_out_of_memory_ =
      exit_status_.value_or(SIGKILL) == SIGKILL && header().stopped_at == 0 && cgroup_.SawKill();
  return has_exited_ = true;
}

void Rank::Begin(segment::PathSink path_sink) {
  number_ = header().rank;
  const double tick =
      segment::NanosecondsPerTick(clock(), header().origin, kCalibrationNanoseconds);
  reader_.emplace(segment::View(segment_, tick), std::move(path_sink));
  watch_.emplace(reader_->view(), process_);
  queue_time_at_start_ = process_.QueueNanoseconds();
  const MemoryCgroup::Limit limit = cgroup_.TightestLimit();
  resources_.set_memory_limit_bytes(limit.bytes);
  resources_.set_memory_pool(limit.pool);
  resources_.set_node_cores(static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN)));
}

uint64_t Rank::CpuNanoseconds() {
  const uint64_t all = has_exited_ ? 0 : process_.CpuNanoseconds();
  return cpu_time_ =
             std::max(cpu_time_, all - std::min(all, header().cpu_nanoseconds_at_start.load()));
}

void Rank::Read() {
  const bool is_active = IsActive();
  reader_->Read(has_exited_ ? exit_ticks_ : clock().Now());
  Figures vitals = reader_->vitals();
  // A process that is on its way out is read once for these, so that its last snapshot stands.
  if (!has_exited_ && (is_active || vitals[kTime] != vitals_[kTime])) {
    vitals[kCpuTime] = CpuNanoseconds();
    vitals[kQueueTime] =
        std::max(process_.QueueNanoseconds(), queue_time_at_start_) - queue_time_at_start_;
    const Process::Status status = process_.ReadStatus();
    vitals[kPeakRss] = status.peak_resident_bytes;
    resources_.set_threads(std::max(resources_.threads(), status.threads));
    if (!status.cores.empty()) resources_.set_cores(status.cores);
  }
  // A suspension counts where the rank was. It takes up most of the time since the last read.
  if (const uint64_t passed = vitals[kTime] - std::min(vitals[kTime], vitals_[kTime]);
      unread_suspension_ns_ > 0 && passed > 0) {
    const uint64_t suspended = std::min(unread_suspension_ns_, passed);
    unread_suspension_ns_ -= suspended;
    const double in_mpi = static_cast<double>(vitals[kMpiTime] - vitals_[kMpiTime] +
                                              vitals[kIoTime] - vitals_[kIoTime]) /
                          static_cast<double>(passed);
    vitals_[kSuspendedTime] += suspended;
    vitals_[kSuspendedMpiTime] +=
        static_cast<uint64_t>(std::min(in_mpi, 1.0) * static_cast<double>(suspended));
  }
  for (Metric metric : kAllMetrics) vitals_[metric] = std::max(vitals_[metric], vitals[metric]);
  read_time_ = absl::Now();
  read_at_ = SteadyNow();
  if (const segment::Value* value = reader_->progress()) {
    const auto seconds = [&](uint64_t ticks) {
      return static_cast<double>(reader_->view().Nanoseconds(ticks - header().origin.ticks)) / 1e9;
    };
    progress_ = pace_.Follow({value->first_number, seconds(value->first_set_at)},
                             {value->number.Read(), seconds(value->set_at)}, value->total.Read());
  }
}

void Rank::AddSuspension(absl::Duration time, bool goes_on) {
  unread_suspension_ns_ += absl::ToInt64Nanoseconds(time);
  if (goes_on) return;
  Read();
  watch_->DiscardCollectiveTiming();
}

std::optional<v1::Standing> Rank::Look() {
  std::optional<v1::Standing> standing = IsActive() ? watch_->Look(clock().Now()) : std::nullopt;
  if (standing) standing->set_rank(number_);
  return standing;
}

std::vector<v1::Event> Rank::TakeEvents(absl::Duration job_age) {
  std::vector<v1::Event> events;
  const segment::View& view = reader_->view();
  const uint64_t now = clock().Now();
  for (const segment::Mark* mark : reader_->TakeMarks()) {
    const std::string_view text = view.NameAt(mark->name);
    const uint64_t subject = Mix(Hash(text), static_cast<uint64_t>(mark->occasion));
    v1::Event& event = events.emplace_back();
    event.set_id(Mix(subject, event_counts_[subject]++));
    event.set_kind(static_cast<v1::Event::Kind>(mark->occasion));
    event.set_text(ValidUtf8(text));
    event.set_time_ns(std::max<int64_t>(
        absl::ToInt64Nanoseconds(job_age) - static_cast<int64_t>(view.Nanoseconds(now - mark->at)),
        0));
    event.set_rank(number_);
  }
  return events;
}

void Rank::AddTo(Window& window, const HistoryNames& names) {
  watch_->TakeSamples(number_, window.samples);
  if (vitals_ == windowed_vitals_) return;
  const std::vector<Figures> rows = reader_->SumRows();
  AddSitesTo(window, rows, vitals_[kTime] - windowed_vitals_[kTime]);
  window.vitals[{0, number_}] = vitals_.Since(std::exchange(windowed_vitals_, vitals_));
  PackedRows windowed;
  Profile changes;  // Several rows may fold into one, in which the rank must count once.
  PackedRows::Cursor earlier(windowed_rows_);
  for (size_t position : reader_->headline_rows()) {
    const Figures before = earlier.Next();
    windowed.Append(rows[position]);
    if (rows[position] == before) continue;
    Figures change = rows[position].Since(before);
    for (Metric metric : kCallMetrics) change[metric] = 0;
    const uint64_t path = reader_->KeyAt(position).path;
    if (!names.is_full()) {
      window.rows[{path}].Add(number_, change);
      continue;
    }
    const uint64_t row = names.RowOf(path);
    has_folded_history_ |= row != path;
    if (row != 0) changes[{row}].Merge(change);
  }
  for (const auto& [key, change] : changes.rows()) window.rows[key].Add(number_, change);
  windowed_rows_ = windowed;  // A copy, which has no spare room.
}

// The main loop is among the sites that are called again and again, and around which most time
// passes. They are sent even when they were not called, so that time adds up over coarser steps.
void Rank::AddSitesTo(Window& window, std::span<const Figures> rows, uint64_t time) {
  constexpr size_t kMostSites = 32;
  constexpr uint64_t kLeastCalls = 3;
  struct Offer {
    uint64_t busy_time;
    Key key;
    std::array<uint64_t, 3> change;
  };
  std::vector<Offer> offers;
  for (size_t position : reader_->site_rows()) {
    const Figures& figures = rows[position];
    const std::array now = {figures[kCalls], figures[kTime], figures[kLeadTime]};
    const auto before = std::exchange(windowed_sites_[position], now);
    if (figures[kCalls] >= kLeastCalls)
      offers.push_back({figures[kTime] + figures[kLeadTime],
                        reader_->KeyAt(position),
                        {now[0] - before[0], now[1] - before[1], now[2] - before[2]}});
  }
  const auto end = offers.begin() + static_cast<ptrdiff_t>(std::min(offers.size(), kMostSites));
  std::ranges::nth_element(offers, end, std::greater(), &Offer::busy_time);
  for (const Offer& offer : std::span(offers.begin(), end)) {
    Figures& site = window.sites[offer.key];
    site[kCalls] += offer.change[0];
    site[kMpiTime] += offer.change[1];
    site[kLeadTime] += offer.change[2];
    site[kTime] += time;
  }
}

std::optional<v1::Snapshot> Rank::TakeSnapshot(const std::string& node, absl::Time job_start) {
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
  *rank.mutable_resources() = resources_;
  *rank.mutable_read_time() = ToProto(read_time_);
  rank.set_read_ns(absl::ToInt64Nanoseconds(read_at_ - job_start));
  *rank.mutable_totals() = Encode(vitals_);
  snapshot.set_revision(++revision_);
  *snapshot.mutable_rows() = Encode(reader_->SumProfile());
  return snapshot;
}

void Rank::DescribeState(v1::Rank& rank) {
  for (const std::string& notice : segment::NoticesOf(header().caveats, header().misuses))
    rank.add_notices(notice);
  if (has_folded_history_)
    rank.add_notices(absl::StrCat("Past ", FormatCount(HistoryNames::kMostRows),
                                  " names on a node, the history over time folds new regions into "
                                  "(other), and leaves out new values."));
  if (vitals_[kSuspendedTime] > 0)
    rank.add_notices(
        "For a while all ranks of the node were stopped. That time counts in the call or region "
        "that each was in, but not in the verdict, the job's efficiency or findings of slowness.");
  if (progress_) *rank.mutable_progress() = *progress_;

  const bool left_in_order = header().stopped_at != 0 || (exit_status_ && WIFEXITED(*exit_status_));
  if (phase() == Phase::kFinalized || (phase() == Phase::kNoMpi && left_in_order))
    return rank.set_state(v1::Rank::FINISHED);
  if (!has_exited_ && !is_aborting()) return rank.set_state(v1::Rank::RUNNING);
  DescribeDeath(rank);
}

void Rank::DescribeDeath(v1::Rank& rank) {
  rank.set_state(v1::Rank::DIED);
  if (is_aborting()) {
    rank.set_called_abort(true);
    rank.set_ending(absl::StrCat("called MPI_Abort with code ", header().abort_code));
  } else if (ran_out_of_memory_) {
    rank.set_ran_out_of_memory(true);
    rank.set_ending("was killed for running out of memory");
  } else if (exit_status_ && WIFSIGNALED(*exit_status_)) {
    rank.set_signal(WTERMSIG(*exit_status_));
    rank.set_ending(absl::StrCat("was killed by ", SignalName(rank.signal())));
  } else if (exit_status_) {
    rank.set_ending(
        absl::StrCat("exited with status ", WEXITSTATUS(*exit_status_), " before MPI_Finalize"));
  } else {
    rank.set_ending(header().stopped_at != 0 ? "exited before MPI_Finalize" : "died");
    rank.set_ending_is_unknown(header().stopped_at == 0);
  }
  if (const int signal = header().handled_signal; signal != 0 && rank.signal() == 0) {
    rank.set_signal(signal);
    absl::StrAppend(rank.mutable_ending(), " in its handler of ", SignalName(signal));
  }
  const uint64_t died_at = has_exited_ ? exit_ticks_ : clock().Now();
  has_lost_launcher_ |= lost_launcher_at_ && reader_->view().Nanoseconds(
                                                 died_at - std::min(died_at, *lost_launcher_at_)) <
                                                 kOrphansLastNanoseconds;
  rank.set_lost_its_launcher(has_lost_launcher_);
  *rank.mutable_last_place() = watch_->MainPlace();
  if (has_exited_ && !is_aborting()) *rank.mutable_end_time() = ToProto(exit_time_);
}

}  // namespace ranktap::agent
