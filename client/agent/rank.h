// The agent's view of one process that has handed over its segment. The Agent owns each Rank, and
// the Node of its job reads it into windows and snapshots.

#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/time/time.h"
#include "client/agent/history_names.h"
#include "client/agent/pace.h"
#include "client/agent/packed_rows.h"
#include "client/agent/proc/cgroup.h"
#include "client/agent/proc/process.h"
#include "client/agent/progress_watch.h"
#include "client/segment/reader.h"
#include "core/wire/window.h"

namespace ranktap::agent {

class Rank {
 public:
  // Null unless `memfd` is a segment of our version that cannot shrink under us.
  static std::unique_ptr<Rank> Attach(pid_t pid, int memfd);
  ~Rank();

  const Process& process() const { return process_; }
  const segment::Header& header() const { return *static_cast<const segment::Header*>(segment_); }
  segment::Phase phase() const { return header().phase.load(std::memory_order_acquire); }

  // The only parts of the segment that the agent writes.
  segment::Mail& mail() const {
    return *reinterpret_cast<segment::Mail*>(static_cast<char*>(segment_) + segment::kMailOffset);
  }
  void Ring() const {
    static_cast<segment::Header*>(segment_)->bell = true;
    segment::TellAllThreads(*static_cast<segment::Header*>(segment_));
  }

  // Looks whether the process has exited. True the first time that it has.
  bool NoticeExit();
  bool has_exited() const { return has_exited_; }
  // A process that started it has just exited. If the rank dies soon, that is why.
  void LoseLauncher() { lost_launcher_at_ = clock().Now(); }
  bool is_aborting() const { return phase() == segment::Phase::kAborting; }
  // Whether its time still runs.
  bool IsActive() const { return !has_exited_ && header().stopped_at == 0; }

  // Fixes its number, and starts reading. Needed for all that follows.
  void Begin(segment::PathSink path_sink);

  int32_t number() const { return number_; }
  ProgressWatch& watch() { return *watch_; }
  // Since it started; up to date even between reads.
  uint64_t CpuNanoseconds();

  // Reads the segment.
  void Read();
  // For so long, up to now, all the node's ranks were stopped. `goes_on` if they were before, too.
  void AddSuspension(absl::Duration time, bool goes_on);
  // Adds what has been read since the last window.
  void AddTo(Window& window, const HistoryNames& names);
  // Once a period. Empty unless it has stopped advancing.
  std::optional<v1::Standing> Look();
  // The marks and epochs that have been read since the last call.
  std::vector<v1::Event> TakeEvents(absl::Duration job_age);
  // All that has been read, or nothing if the last snapshot had the same. `job_start` is by
  // SteadyNow().
  std::optional<v1::Snapshot> TakeSnapshot(const std::string& node, absl::Time job_start);

 private:
  Rank(pid_t pid, void* segment) : process_(pid), cgroup_(pid), segment_(segment) {}

  segment::Clock clock() const { return segment::Clock::Of(header().uses_counter != 0); }
  void DescribeState(v1::Rank& rank);
  void DescribeDeath(v1::Rank& rank);
  void AddSitesTo(Window& window, std::span<const Figures> rows, uint64_t time);

  Process process_;
  MemoryCgroup cgroup_;
  void* segment_;
  int32_t number_ = 0;
  std::optional<segment::Reader> reader_;
  std::optional<ProgressWatch> watch_;
  v1::Resources resources_;
  uint64_t queue_time_at_start_ = 0;

  bool has_exited_ = false;
  bool ran_out_of_memory_ = false;
  uint64_t exit_ticks_ = 0;
  absl::Time exit_time_;
  std::optional<int> exit_status_;
  std::optional<uint64_t> lost_launcher_at_;  // In ticks.
  bool has_lost_launcher_ = false;
  uint64_t unread_suspension_ns_ = 0;
  bool has_folded_history_ = false;

  Figures vitals_;
  absl::Time read_time_;
  absl::Time read_at_;  // The same, by SteadyNow().
  Pace pace_;
  std::optional<v1::Progress> progress_;
  absl::flat_hash_map<uint64_t, uint64_t> event_counts_;  // By kind and text.
  Figures windowed_vitals_;
  PackedRows windowed_rows_;  // Beside the reader's headline rows.

  absl::flat_hash_map<size_t, std::array<uint64_t, 3>> windowed_sites_;  // By position.
  uint64_t cpu_time_ = 0;

  uint64_t revision_ = 0;
  Figures snapshot_vitals_;
  std::string snapshot_state_;
};

}  // namespace ranktap::agent
