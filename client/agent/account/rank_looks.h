// Takes the account's looks at one rank. Most looks cost one small read: a thread is captured only
// while it does I/O, has other threads at work beside it, or may wait for a GPU. The AccountWatch
// has one for each rank.

#pragma once

#include <optional>

#include "client/agent/account/sightings.h"
#include "client/agent/account/team.h"
#include "client/agent/account/thread_probe.h"
#include "client/agent/proc/open_files.h"
#include "client/segment/view.h"

namespace ranktap::agent {

class RankLooks {
 public:
  // With no view, only a stack tells whether the rank is in MPI. `unwinder` must outlive it.
  RankLooks(pid_t pid, pid_t main_thread, std::optional<segment::View> view, Unwinder& unwinder)
      : process_(pid, unwinder),
        view_(view),
        main_(process_, main_thread),
        team_(process_, main_thread) {}
  RankLooks(const RankLooks&) = delete;

  // A look has two halves. The first returns how many captures it has asked for. If any, the second
  // must come at least ThreadProbe::kWait later.
  int Begin(absl::Time now);
  void Finish(absl::Time now);

  // What it has seen since the last call.
  Sightings Take() { return seen_.Take(); }

 private:
  enum class Where : uint8_t { kUnknown, kOutsideMpi, kInMpi, kInMpiFiles };
  // Where the segment has the main thread, and since which tick.
  using Stay = std::pair<Where, uint64_t>;

  Stay ReadStay() const;
  void CountStretch(Stay stay, absl::Time now);
  bool DoesIo(bool has_stayed, absl::Time now);
  void CountBlocked(const ThreadFiles::Call& call, absl::Time now);
  void CountRunning(const ThreadProbe::Glimpse& glimpse, absl::Time now);
  void Learn(const std::optional<Activity>& activity);

  ProbedProcess process_;
  const std::optional<segment::View> view_;
  ThreadProbe main_;
  Team team_;
  OpenFiles files_{process_};
  Sightings seen_;

  // As of the last look.
  Stay stay_;
  absl::Time looked_at_ = absl::InfinitePast();
  uint64_t queued_ns_ = 0;
  IoCounts io_;
  absl::Time io_read_at_ = absl::InfinitePast();
  absl::Time did_io_at_ = absl::InfinitePast();
  uint64_t kernel_ns_ = 0;
  absl::Time kernel_read_at_ = absl::InfinitePast();
  absl::Time was_in_kernel_at_ = absl::InfinitePast();

  // Of the look that is under way.
  Where where_ = Where::kUnknown;
  Team::Main state_;
  bool is_armed_ = false;
  bool has_team_ = false;
};

}  // namespace ranktap::agent
