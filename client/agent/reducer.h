// Decides one node's part in the tree that merges windows on their way to the collector: which to
// merge, when to pass them up, and when to give up on the tree and send straight to the collector.
// It moves nothing itself; the TreeLink that owns it does.

#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "absl/time/time.h"
#include "core/wire/window.h"

namespace ranktap::agent {

// The tree stalls whenever ranks make no MPI calls, so a node keeps its own window until the
// collector says that it has counted it. If both copies arrive, the collector drops the later.
class Reducer {
 public:
  // A window of so many ranks goes on without waiting for more. With what the mailboxes can bring
  // at once, it is still far below the collector's limit on a message.
  static constexpr size_t kEnoughRanks = 16'384;

  struct Output {
    std::vector<Window> up;        // For the parent or, at the root, the collector.
    std::vector<Window> straight;  // This node's own, for the collector.
  };

  Reducer(int position, int size, absl::Duration period);

  // This node's window of one period.
  void Offer(Window own, absl::Time now);
  // A child's, which may cover its descendants too.
  void Receive(const Window& window, absl::Time now);
  // The collector has counted this node for the period.
  void Counted(int64_t period) { held_.erase(period); }

  // What is due. With `giving_up`, all that the node holds goes straight.
  Output Advance(absl::Time now, bool giving_up = false);

  bool is_root() const { return is_root_; }
  // Whether a child's window, or the collector's word, is awaited.
  bool is_gathering() const { return !gathering_.empty(); }
  bool is_holding() const { return !held_.empty(); }

 private:
  struct Timed {
    Window window;
    absl::Time due;
  };

  bool is_root_;
  size_t nodes_below_ = 0;  // This one included.
  absl::Duration gather_for_;
  absl::Duration hold_for_;
  std::map<int64_t, Timed> gathering_;  // By period.
  std::map<int64_t, Timed> held_;
  int64_t passed_ = -1;  // The latest period that has gone up.
};

}  // namespace ranktap::agent
