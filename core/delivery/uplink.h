// Gets one job's deliveries to a collector that may start late, die, hang or move. The agent's
// Node, `ranktap run` and a relaying collector all send through one.

#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "absl/time/time.h"
#include "core/config/home.h"
#include "core/delivery/outbox.h"
#include "core/delivery/spill.h"
#include "core/delivery/stream.h"

namespace ranktap {

// What a whole job may spend on snapshots that nobody asked for, so that a collector's load from
// them does not grow with the job's size.
inline constexpr double kSnapshotBytesPerSecond = 256 << 10;

// Whatever is not acknowledged in time goes to a journal as well. For one thread; times are
// SteadyNow()'s.
class Uplink {
 public:
  struct Options {
    fs::path connection_file;    // Read anew for every round of attempts.
    fs::path journals;           // The folder to spill to.
    std::string run_id;          // Begins the journals' names.
    std::function<void()> wake;  // Asks, from any thread, for a call of Advance().
  };

  explicit Uplink(Options options)
      : options_(std::move(options)), spill_(options_.journals, options_.run_id) {}

  // Queues the parts of `delivery`. Urgent ones wait less long before they go to the journal.
  // Returns a ticket for IsSettled().
  uint64_t Send(const v1::Delivery& delivery, absl::Time now, bool urgent = false);

  // Does what is due, and returns what the collector has said. It obeys a move itself.
  std::vector<v1::Receipt> Advance(absl::Time now);
  // When Advance() is next due, unless woken.
  absl::Time due() const;

  // Whether all up to the ticket is committed or in a journal, or has no place to go for now.
  bool IsSettled(uint64_t ticket) const {
    return waiting_.empty() || waiting_.front().sequence > ticket;
  }
  bool IsSettled() const { return waiting_.empty(); }
  // Whether a collector is acknowledging what it is sent.
  bool IsHeard() const { return acknowledged_ > 0 && spill_.sequence() == 0; }

 private:
  struct Waiting {
    uint64_t sequence;
    absl::Time spill_at;
  };

  void Dial(absl::Time now);
  void HangUp(absl::Time now);
  absl::StatusOr<v1::Collector> CurrentConnection() const;
  bool TakeMove(v1::Receipt& receipt);
  bool HasStalled(absl::Time now);
  void Settle(absl::Time now);

  Options options_;
  Outbox outbox_;
  Spill spill_;
  std::deque<Waiting> waiting_;

  std::optional<v1::Collector> moved_to_;
  v1::Collector connection_;
  std::vector<Route> untried_;  // Those left in this round, the next at the back.
  std::string last_good_address_;
  std::string address_;
  absl::Time dial_at_ = absl::InfinitePast();
  absl::Duration patience_ = absl::Seconds(2);

  std::unique_ptr<Stream> stream_;
  uint64_t written_ = 0;       // On this stream.
  uint64_t acknowledged_ = 0;  // On this stream.
  absl::Time heard_at_;        // Or when the present wait for a receipt began.
  absl::Time check_at_;
};

}  // namespace ranktap
