// A rank as seen from inside: the shared memory in which its library counts. A Rank has one if its
// process handed a segment over.

#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/time/time.h"
#include "client/agent/pace.h"
#include "client/agent/progress_watch.h"
#include "client/agent/row_changes.h"
#include "client/segment/reader.h"

namespace ranktap::agent {

class RankSegment {
 public:
  // Null unless `memfd` is a segment of our version that cannot shrink under us.
  static std::unique_ptr<RankSegment> Map(int memfd);
  RankSegment(const RankSegment&) = delete;
  ~RankSegment();

  const segment::Header& header() const { return *static_cast<const segment::Header*>(memory_); }
  segment::Phase phase() const { return header().phase.load(std::memory_order_acquire); }
  // Whether the library has stopped the rank's clock, as it does on an orderly way out.
  bool has_stopped() const { return header().stopped_at != 0; }

  // What the agent writes, besides the requests of its CallerWatch.
  segment::Mail& mail() const {
    return *reinterpret_cast<segment::Mail*>(static_cast<char*>(memory_) + segment::kMailOffset);
  }
  void Ring() const {
    static_cast<segment::Header*>(memory_)->bell = true;
    segment::TellAllThreads(*static_cast<segment::Header*>(memory_));
  }

  // The process has just exited, so whatever it was in ends now.
  void NoticeExit() { exit_ticks_ = Now(); }

  // Starts reading. Needed for all that follows. Both must outlive it.
  void Begin(const Process& process, segment::RecordRoutes& routes, segment::SiteMerger merger);
  const segment::View& view() const { return reader_->view(); }

  // Returns the rank's time and traffic so far.
  const Figures& Read();
  // Adds the rows that have changed since the last window, in `time` of the rank's.
  void AddRowsTo(Window& window, int32_t rank, uint64_t time, const HistoryNames& names) {
    changes_.AddTo(window, rank, time, *reader_, names);
  }
  Profile SumProfile() const { return reader_->SumProfile(); }
  // The marks and epochs that have been read since the last call.
  std::vector<v1::Event> TakeEvents(int32_t rank, absl::Duration job_age);
  // As of the last window.
  const std::vector<uint32_t>& most_called_sites() const { return changes_.most_called_sites(); }
  // Adds notices and progress.
  void Describe(v1::Rank& rank) const;

  ProgressWatch& watch() { return *watch_; }
  // Once a period. Empty unless the rank has stopped advancing.
  std::optional<v1::Standing> Look() { return watch_->Look(Now()); }

 private:
  explicit RankSegment(void* memory) : memory_(memory) {}

  segment::Clock clock() const { return segment::Clock::Of(header().uses_counter != 0); }
  uint64_t Now() const { return clock().Now(); }

  void* const memory_;
  segment::SiteMerger merger_;
  std::optional<segment::Reader> reader_;
  std::optional<ProgressWatch> watch_;
  std::optional<uint64_t> exit_ticks_;
  RowChanges changes_;
  Pace pace_;
  std::optional<v1::Progress> progress_;
  absl::flat_hash_map<uint64_t, uint64_t> event_counts_;  // By kind and text.
};

}  // namespace ranktap::agent
