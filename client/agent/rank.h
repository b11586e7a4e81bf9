// The agent's view of one rank. A rank is a process, which sources measure from outside. If the
// library runs in it, its segment adds an exact view from inside. The Agent owns each Rank, and the
// Node of its job reads it into windows and snapshots.

#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "client/agent/outside_view.h"
#include "client/agent/proc/cgroup.h"
#include "client/agent/proc/process.h"
#include "client/agent/rank_segment.h"
#include "client/agent/sources/source.h"
#include "core/model/roles.h"
#include "core/wire/window.h"

namespace ranktap::agent {

class Rank {
 public:
  // With no segment, the rank's time begins with Begin().
  Rank(pid_t pid, std::unique_ptr<RankSegment> segment)
      : process_(pid), cgroup_(pid), segment_(std::move(segment)) {}
  Rank(const Rank&) = delete;

  const Process& process() const { return process_; }
  // Null if it has none.
  RankSegment* segment() const { return segment_.get(); }

  // Looks whether the process has exited. True the first time that it has.
  bool NoticeExit();
  // A process that started it has just exited. If the rank dies soon, that is why.
  void LoseLauncher();
  bool IsIn(segment::Phase phase) const { return segment_ && segment_->phase() == phase; }
  bool is_aborting() const { return IsIn(segment::Phase::kAborting); }
  // Whether its time still runs.
  bool IsActive() const { return !exit_ && !detached_at_ && !has_stopped(); }
  // Whether nothing more will be learnt of it.
  bool IsOver() const { return exit_ || detached_at_; }

  // Fixes its number, and starts reading. Needed for all that follows. `routes` and the watches
  // must outlive it.
  void Begin(int32_t number, segment::RecordRoutes& routes, segment::SiteMerger merger = nullptr,
             Watches watches = {});

  // For one with no segment, after Begin(). `looker` must outlive it.
  void Observe(Looker& looker, bool expects_mpi) {
    outside_.emplace(looker, number_, process_, expects_mpi);
  }
  // Null unless it is observed.
  const OutsideView* outside() const { return outside_ ? &*outside_ : nullptr; }
  // Ends that, and its time. `is_superseded` if the library has begun to measure its job.
  void Detach(bool is_superseded);

  int32_t number() const { return number_; }
  // Since it started; up to date even between reads.
  uint64_t CpuNanoseconds();
  // Where its main thread is, as far as is known.
  v1::Place MainPlace() const;

  // As of the last window.
  Role RoleOf() const {
    return {
        program_, segment_ ? segment_->most_called_sites() : std::vector<uint32_t>(), {number_}};
  }

  // Reads the segment and the sources.
  void Read();
  // For so long, up to now, all the node's ranks were stopped. `goes_on` if they were before, too.
  void AddSuspension(absl::Duration time, bool goes_on);
  // Adds what has been read since the last window.
  void AddTo(Window& window, const HistoryNames& names);
  // Once a period. Empty unless it has stopped advancing.
  std::optional<v1::Standing> Look();
  // All that has been read, or nothing if the last snapshot had the same. `job_start` is by
  // SteadyNow().
  std::optional<v1::Snapshot> TakeSnapshot(const std::string& node, absl::Time job_start,
                                           const PathNamer& namer = nullptr);

 private:
  struct Exit {
    std::optional<int> status;  // As from wait().
    absl::Time time;
    absl::Time at;  // The same, by SteadyNow().
    bool ran_out_of_memory = false;
  };

  bool has_stopped() const { return segment_ && segment_->has_stopped(); }
  absl::Time EndOrNow() const;
  void CountSuspension(Figures& now);
  void EndSources();
  void DescribeState(v1::Rank& rank);
  void DescribeObserved(v1::Rank& rank);
  void DescribeDeath(v1::Rank& rank);

  Process process_;
  MemoryCgroup cgroup_;
  const std::unique_ptr<RankSegment> segment_;
  std::optional<OutsideView> outside_;
  Subject subject_ = {process_, [this] { return CpuNanoseconds(); }};
  std::vector<std::unique_ptr<Source>> sources_;
  int32_t number_ = 0;
  std::string program_;

  // Times that end in "_at_" are by SteadyNow().
  absl::Time began_at_;
  uint64_t cpu_time_at_start_ = 0;
  uint64_t cpu_time_ = 0;
  std::optional<Exit> exit_;
  std::optional<absl::Time> detached_at_;
  bool is_superseded_ = false;
  std::optional<absl::Time> lost_launcher_at_;
  bool has_lost_launcher_ = false;
  uint64_t unread_suspension_ns_ = 0;

  Figures vitals_;
  absl::Time read_time_;
  absl::Time read_at_;
  Figures windowed_vitals_;

  uint64_t revision_ = 0;
  Figures snapshot_vitals_;
  std::string snapshot_state_;
};

}  // namespace ranktap::agent
