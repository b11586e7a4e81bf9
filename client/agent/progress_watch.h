// Notices when a rank stops advancing, and then says where it is and whom it waits for. That report
// is a v1::Standing, and such a rank is said to "stand". Each RankSegment has one.

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "absl/time/time.h"
#include "client/agent/io_watch.h"
#include "client/agent/proc/process.h"
#include "client/segment/view.h"
#include "core/model/table.h"
#include "ranktap/v1/diagnosis.pb.h"

namespace ranktap::agent {

class ProgressWatch {
 public:
  // Both must outlive it.
  ProgressWatch(const segment::View& view, const Process& process)
      : view_(view), process_(process) {}

  // Once a period. `now` is in ticks. Empty if the rank has advanced since the last look.
  std::optional<v1::Standing> Look(uint64_t now);
  // For so long since the last look, the rank could not run or could not be watched.
  void Excuse(absl::Duration time) { excused_ns_ += absl::ToInt64Nanoseconds(time); }
  // After a suspension, which would inflate the time of a collective call under way.
  void DiscardCollectiveTiming() { discarded_timing_ = view_.header().samples.taken; }

  // Where the thread that initialised MPI is, or was when it died.
  v1::Place MainPlace();
  // The same, with the last call that it came back from.
  v1::Place LastCall();

  // Adds the collectives that it has timed since the last call. See v1::Window.
  void TakeSamples(int32_t rank, Summary& samples);

 private:
  struct Site {
    const segment::Call* call;
    uint64_t calls_seen = 0;
    bool is_busy = false;  // A poll that was made in the latest period that had any.
  };

  struct KnownThread {
    const segment::Thread* thread = nullptr;
    segment::Offset newest_record = 0;
    std::vector<Site> sites;
    std::vector<segment::Offset> regions;
  };

  struct Counts {
    uint64_t steps = 0;  // Calls that are no polls, and messages received.
    uint64_t polls = 0;
  };

  void Discover();
  Counts Count() const;
  void NotePolls(uint64_t polls, uint64_t cpu_time, uint64_t now);
  const segment::Call* CallAt(uintptr_t address) const;
  const segment::Call* CallOf(const KnownThread& known) const { return CallAt(known.thread->call); }
  v1::Place PlaceOf(const KnownThread& known, const segment::Call* call) const;
  bool HasAdvanced(uint64_t now, uint64_t& last_change);
  void Describe(v1::Standing& standing) const;
  // An outsider is a process that is not a rank of this job.
  bool MayAwaitOutsider(const v1::Standing& in_mpi) const;

  const segment::View& view_;
  const Process& process_;
  std::map<segment::Offset, KnownThread> threads_;

  Counts counts_;
  uint64_t cpu_time_ = 0;
  int blocked_ = 0;  // How many threads were inside a call that is no poll.
  bool is_polling_ = false;
  uint64_t polled_at_ = 0;
  uint64_t looked_at_ = 0;
  uint64_t excused_ns_ = 0;
  uint64_t idle_ns_ = 0;
  IoWatch io_;
  std::optional<uint64_t> stopped_at_;  // When it was first seen stopped, while it stays so.
  bool awaited_outsider_ = false;       // At the last look, and outside MPI.
  std::optional<uint64_t> discarded_timing_;
  uint64_t samples_taken_ = 0;
};

}  // namespace ranktap::agent
