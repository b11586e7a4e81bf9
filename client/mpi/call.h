// The measuring of one MPI call, whichever MPI it goes to.

#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "client/mpi/function.h"
#include "client/record/process.h"

namespace ranktap::mpi {

enum class Mode : uint8_t {
  kOn,
  kPaused,  // By MPI_Pcontrol(0). Requests are still followed.
  kOff,     // Outside MPI's lifetime.
};

// Relaxed: the program itself orders its other MPI calls against those that change it.
inline constinit std::atomic<Mode> mode{Mode::kOff};

// The key of the Fortran call that is on its way to a wrapper. stubs.S writes it.
extern "C" [[gnu::tls_model("initial-exec")]] constinit thread_local uint64_t t_fortran_call;

// What one operation moves. For a file, to send is to write.
struct Traffic {
  static constexpr int32_t kNoPeer = -2;

  uint64_t sent_bytes = 0;
  uint64_t received_bytes = 0;
  bool sends_message = false;
  bool receives_message = false;
  bool is_bulk = false;    // It has a size, but no messages: a collective, or a file's data.
  int32_t peer = kNoPeer;  // The world rank that a point-to-point send goes to.
};

// What a communicator goes by. Those with the same label are counted as one.
struct CommunicatorLabel {
  std::atomic<uint64_t> key{1};  // A hash of the rest.
  char name[128] = "";           // The program's name for it, or the function that made it.
  uintptr_t site = 0;            // Where that function was called.
  int32_t size = 0;
};

// Counts a call and times it for as long as it lives.
class Call {
 public:
  // After MPI_Init: learns the length of a tick, for the histograms of durations.
  static void Calibrate();

  static CallKey KeyOf(Function function, const void* return_address) {
    if (CallKey{t_fortran_call}.function() != function) [[likely]]
      return CallKey::Of(function, return_address);
    return {std::exchange(t_fortran_call, 0)};
  }

  // For a call that ended before the rank's time began.
  static void CountUntimed(record::Recorder& recorder, CallKey key) {
    Introduce(recorder, key).calls.Add(1);
  }

  // Must be inlined into the wrapper, whose frame it stands for. Its address is never taken, so
  // that it can live in registers.
  [[gnu::always_inline]] Call(record::Recorder& recorder, CallKey key, bool is_paused = false)
      : recorder_(recorder),
        record_(__builtin_expect(is_paused, false) ? recorder.unread_call() : Find(recorder, key)) {
    record::Recorder::Calling& calling = recorder.calling;
    record_.calls.Add(1);
    if (calling.frame != nullptr && IsNested(frame(), recorder)) [[unlikely]]
      return;
    calling.frame = frame();
    calling.record = &record_;
    start_ = recorder.Now();
    record_.time.Start(start_);
    record_.lead_ticks.Add(start_ - calling.last_end);
  }

  Call(const Call&) = delete;

  [[gnu::always_inline]] ~Call() {
    record::Recorder::Calling& calling = recorder_.calling;
    if (calling.frame != frame()) [[unlikely]]
      return;
    calling.frame = nullptr;
    const uint64_t end = calling.last_end = recorder_.Now();
    record_.time.Stop(end);
    recorder_.FunctionOf(record_).durations.Count(end - start_, nanoseconds_per_tick_,
                                                  ticks_per_nanosecond_);
    if (communicator_ != nullptr) [[likely]]
      communicator_->ticks.Add(end - start_);
  }

  void Add(const Traffic& traffic) { AddTo(record_, traffic); }

  // Charges the call to a communicator that it names.
  void Charge(const CommunicatorLabel& label) {
    // Most sites use the same one as last time. Relaxed: a rename may be seen a call late.
    if (record_.last_communicator_key != label.key.load(std::memory_order_relaxed)) [[unlikely]]
      Meet(recorder_, record_, label);
    communicator_ = &recorder_.LastCommunicatorOf(record_);
    communicator_->calls.Add(1);
  }

  // A call that set a request going.
  struct Origin {
    const record::Recorder* recorder;
    segment::Call* record;
    segment::Communicator* communicator;
  };
  Origin origin() const { return {&recorder_, &record_, communicator_}; }

  // This call has completed that one's request, perhaps on another thread. The traffic is credited
  // to that call, and this one's time is charged to that one's communicator.
  void Complete(const Origin& origin, const Traffic& traffic) {
    const bool is_ours = origin.recorder == &recorder_;
    if (is_ours && IsCounted()) [[likely]]
      communicator_ = origin.communicator;
    if (traffic.receives_message || traffic.is_bulk)
      AddTo(__builtin_expect(is_ours, true) ? *origin.record : Counterpart(recorder_, origin),
            traffic);
  }

  // Whether the agent has rung, and this is a place from which MPI may be called.
  [[gnu::always_inline]] bool ShouldCarryMail() const {
    // Relaxed: the mailboxes order themselves.
    if (!recorder_.header().bell.load(std::memory_order_relaxed)) [[likely]]
      return false;
    return recorder_.calling.frame == frame() && IsCounted();
  }

  CallKey key() const { return {record_.key}; }
  record::Scratch::Block& scratch() const { return recorder_.scratch(); }

 private:
  static inline constinit double nanoseconds_per_tick_ = 1;
  static inline constinit double ticks_per_nanosecond_ = 1;

  [[gnu::always_inline]] static const void* frame() { return __builtin_dwarf_cfa(); }

  static segment::Call& Find(record::Recorder& recorder, CallKey key) {
    segment::Call* known = recorder.FindCall(key.word);
    if (known != nullptr) [[likely]]
      return *known;
    return Introduce(recorder, key);
  }

  bool IsCounted() const { return &record_ != &recorder_.unread_call(); }

  void AddTo(segment::Call& record, const Traffic& traffic) {
    segment::Histogram& sizes = recorder_.FunctionOf(record).sizes;
    if (traffic.sends_message || traffic.is_bulk) record.sent_bytes.Add(traffic.sent_bytes);
    if (traffic.receives_message || traffic.is_bulk)
      record.received_bytes.Add(traffic.received_bytes);
    if (traffic.is_bulk) sizes.Count(std::max(traffic.sent_bytes, traffic.received_bytes));
    if (traffic.sends_message) {
      record.sent_messages.Add(1);
      sizes.Count(traffic.sent_bytes);
    }
    if (traffic.receives_message) {
      record.received_messages.Add(1);
      sizes.Count(traffic.received_bytes);
    }
    if (traffic.peer == Traffic::kNoPeer) return;
    segment::Peer& peer = recorder_.PeerOf(record, traffic.peer);
    peer.sent_bytes.Add(traffic.sent_bytes);
    peer.sent_messages.Add(1);
  }

  [[gnu::cold]] static segment::Call& Introduce(record::Recorder& recorder, CallKey key);
  [[gnu::cold]] static segment::Call& Counterpart(record::Recorder& recorder, Origin origin);

  static void Meet(record::Recorder& recorder, segment::Call& record,
                   const CommunicatorLabel& label);
  [[gnu::cold]] static bool IsNested(const void* frame, const record::Recorder& recorder);

  record::Recorder& recorder_;
  segment::Call& record_;
  segment::Communicator* communicator_ = nullptr;

  uint64_t start_ = 0;
};

}  // namespace ranktap::mpi
