// The measuring of one MPI call, whichever MPI it goes to.

#pragma once

#include <atomic>
#include <cstdint>

#include "client/mpi/function.h"
#include "client/record/process.h"

namespace ranktap::mpi {

enum class Mode : uint8_t {
  kOff,  // Outside MPI's lifetime.
  kOn,
};

inline constinit std::atomic<Mode> mode{Mode::kOff};

// The key of the Fortran call that is on its way to a wrapper. stubs.S writes it.
extern "C" [[gnu::tls_model("initial-exec")]] constinit thread_local uint64_t t_fortran_call;

// What one operation moves.
struct Traffic {
  static constexpr int32_t kNoPeer = -2;

  uint64_t sent_bytes = 0;
  uint64_t received_bytes = 0;
  uint32_t sent_messages = 0;
  uint32_t received_messages = 0;
  int32_t peer = kNoPeer;  // The world rank that a point-to-point send goes to.
};

// Counts a call and times it for as long as it lives.
class Call {
 public:
  [[gnu::always_inline]] static CallKey KeyOf(Function function, const void* return_address) {
    if (CallKey{t_fortran_call}.function() != function) [[likely]]
      return CallKey::Of(function, return_address);
    return {std::exchange(t_fortran_call, 0)};
  }

  [[gnu::always_inline]] Call(record::Recorder& recorder, CallKey key)
      : recorder_(recorder), record_(Find(key)) {
    record_.calls.Add(1);
    if (t_outermost.call != nullptr && IsNested()) [[unlikely]]
      return;
    t_outermost = {this, &record_};
    record_.time.Start(recorder.Now());
  }

  Call(const Call&) = delete;

  // For a call that ended before the rank's time began.
  static void CountUntimed(record::Recorder& recorder, CallKey key) {
    Introduce(recorder, key).calls.Add(1);
  }

  [[gnu::always_inline]] ~Call() {
    if (t_outermost.call != this) [[unlikely]]
      return;
    record_.time.Stop(recorder_.Now());
    t_outermost.call = nullptr;
  }

  [[gnu::always_inline]] void Add(const Traffic& traffic) { AddTo(record_, traffic); }

  // Whether the agent has rung, and this is a place from which MPI may be called.
  bool ShouldCarryMail() const {
    // Relaxed: the mailboxes order themselves.
    return recorder_.header().bell.load(std::memory_order_relaxed) && t_outermost.call == this &&
           &record_ != &recorder_.unread_call();
  }

  record::Scratch::Block& scratch() const { return recorder_.scratch(); }

  // For traffic that an earlier call set going, perhaps on another thread.
  struct Origin {
    const record::Recorder* recorder;
    segment::Call* record;
  };
  Origin origin() const { return {&recorder_, &record_}; }
  [[gnu::always_inline]] void AddFor(Origin origin, const Traffic& traffic) {
    AddTo(origin.recorder == &recorder_ ? *origin.record : Counterpart(origin), traffic);
  }

 private:
  struct Outermost {
    const Call* call;
    segment::Call* record;
  };
  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local Outermost t_outermost{};

  [[gnu::always_inline]] segment::Call& Find(CallKey key) {
    segment::Call* known = recorder_.FindCall(key.word);
    return known != nullptr ? *known : Introduce(recorder_, key);
  }

  [[gnu::always_inline]] void AddTo(segment::Call& record, const Traffic& traffic) {
    // Most families know at compile time what they never move, and adding the rest beats a branch.
    const auto add = [](segment::Counter& counter, uint64_t amount) {
      if (!__builtin_constant_p(amount) || amount != 0) counter.Add(amount);
    };
    add(record.sent_bytes, traffic.sent_bytes);
    add(record.sent_messages, traffic.sent_messages);
    add(record.received_bytes, traffic.received_bytes);
    add(record.received_messages, traffic.received_messages);
    if (traffic.peer == Traffic::kNoPeer) return;
    segment::Peer& peer = recorder_.PeerOf(record, traffic.peer);
    peer.sent_bytes.Add(traffic.sent_bytes);
    peer.sent_messages.Add(traffic.sent_messages);
  }

  [[gnu::cold]] static segment::Call& Introduce(record::Recorder& recorder, CallKey key);
  [[gnu::cold]] segment::Call& Counterpart(Origin origin);
  [[gnu::cold]] bool IsNested();

  record::Recorder& recorder_;
  segment::Call& record_;
};

}  // namespace ranktap::mpi
