// The measuring of one MPI call, whichever MPI it goes to. The wrappers in backend/ use a Call to
// count and time it and to add its traffic. So does the region API, for what it counts like calls.

#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "client/mpi/function.h"
#include "client/mpi/stack_copy.h"
#include "client/record/process.h"

namespace ranktap::mpi {

enum class Mode : uint8_t {
  kOn,
  kPaused,  // By MPI_Pcontrol(0). Requests are still followed.
  kOff,     // Outside MPI's lifetime.
};

Mode CurrentMode();
void SetMode(Mode mode);

// The back end's, for when the agent has rung. Set before the mode is first on.
inline constinit std::atomic<void (*)()> carry_mail;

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

// Where the figures of one call go. It is passed by value, so that it stays in registers.
class Call {
 public:
  // After MPI_Init: learns the length of a tick, for the histograms of durations.
  static void Calibrate();

  static CallKey KeyOf(Function function, const void* return_address) {
    if (t_fortran_call != 0) [[unlikely]] {
      if (CallKey{t_fortran_call}.function() == function) return {std::exchange(t_fortran_call, 0)};
    }
    return CallKey::Of(function, return_address);
  }

  // False if nothing is measured now.
  static Call Of(CallKey key, segment::Role role) {
    record::Recorder* recorder = record::t_recorder;
    // Relaxed: the slow way looks again.
    if (recorder != nullptr && !recorder->slow_calls.load(std::memory_order_relaxed)) [[likely]] {
      if (record::CallRecord* record = recorder->RecallCall(key.word)) [[likely]]
        return {recorder, record};
    }
    return OfSlowly(key, role);
  }
  // Whatever the mode.
  static Call Always(record::Recorder& recorder, CallKey key,
                     segment::Role role = segment::Role::kNothing);

  explicit operator bool() const { return record_ != nullptr; }

  // Counts the call, and times it for as long as it lives. Must be inlined into the wrapper, whose
  // frame it stands for.
  class Timer;
  // Returns `make()`, under a Timer unless nothing is measured.
  [[gnu::always_inline]] inline auto Time(auto make) const;
  // Before its Timer: keeps it from going untimed in a burst.
  void InsistOnTiming() const { recorder_->may_skip = false; }
  void CountUntimed() const { record_->calls.Add(1); }

  // Counts and makes a poll, which may go untimed; see record::PollPace. `make()` returns its error
  // code, and then `has_found()` is asked unless that is nonzero.
  int Poll(auto make, auto has_found) const;

  void Add(const Traffic& traffic) const { AddTo(*record_, traffic); }

  // The same for a one-sided call on that world rank.
  void AddAtTarget(int32_t rank, const Traffic& traffic) const;

  // Charges the call to the communicator that it names. `label()` is asked for only if the site's
  // last call had another handle, or `generation` has changed since.
  void Charge(uint64_t handle, uint64_t generation, auto label) const {
    if (record_->last_handle != handle || record_->last_generation != generation) [[unlikely]]
      Meet(*this, handle, generation, label());
    recorder_->charged = record_->last_communicator;
    recorder_->charged->calls.Add(1);
  }

  // A call that set a request going.
  struct Origin {
    const record::Recorder* recorder;
    record::CallRecord* record;
    segment::Communicator* communicator;
  };
  Origin origin() const { return {recorder_, record_, recorder_->charged}; }

  // This call has completed that one's request, perhaps on another thread. The traffic is credited
  // to that call, and this one's time is charged to that one's communicator.
  void Complete(const Origin& origin, const Traffic& traffic) const {
    record::CallRecord* record = origin.record;
    if (origin.recorder != recorder_) [[unlikely]] {
      record = &Counterpart(*recorder_, origin);
    } else if (is_counted()) [[likely]] {
      recorder_->charged = origin.communicator;
    }
    AddTo(*record, traffic);
  }

  // Where it says whom it waits for.
  segment::Partners& partners() const { return record_->partners; }
  segment::Thread& thread() const { return *recorder_; }
  segment::Membership*& membership() const { return record_->membership; }
  bool is_counted() const { return record_ != &recorder_->unread_call; }

  uintptr_t address() const { return reinterpret_cast<uintptr_t>(record_); }
  CallKey key() const { return {record_->key}; }
  record::Scratch::Block& scratch() const { return recorder_->scratch; }

 private:
  Call(record::Recorder* recorder, record::CallRecord* record)
      : recorder_(recorder), record_(record) {}

  void AddTo(record::CallRecord& record, const Traffic& traffic) const {
    if (traffic.is_bulk) {
      record.sent.bytes.Add(traffic.sent_bytes);
      record.received_bytes.Add(traffic.received_bytes);
      record.histograms->sizes.Count(std::max(traffic.sent_bytes, traffic.received_bytes));
    }
    if (traffic.sends_message) {
      segment::Sends& sends =
          traffic.peer == Traffic::kNoPeer ? record.sent : recorder_->SendsTo(record, traffic.peer);
      sends.bytes.Add(traffic.sent_bytes);
      sends.messages.Add(1);
      record.histograms->sizes.Count(traffic.sent_bytes);
    }
    if (traffic.receives_message) {
      record.received_bytes.Add(traffic.received_bytes);
      record.received_messages.Add(1);
      record.histograms->sizes.Count(traffic.received_bytes);
    }
  }

  static Call OfSlowly(CallKey key, segment::Role role);
  static Call OfNewKey(CallKey key, segment::Role role);
  static record::CallRecord& Counterpart(record::Recorder& recorder, const Origin& origin);
  static void Meet(Call call, uint64_t handle, uint64_t generation, const CommunicatorLabel& label);
  static bool IsNested(const void* frame, record::Recorder& recorder);
  static void NoteTimedPoll(Call call, uint64_t lead, uint64_t start, bool is_empty);
  static void NoteGap(Call call, uintptr_t call_before, uint64_t lead, bool is_empty);
  static void NoteFound(Call call);
  static void NoteBurst(Call call, uint64_t length);
  static void TimeAfterAll(Call call);
  static uint64_t Settle(record::Recorder& recorder, uint64_t lead);
  void SetEstimate(uint64_t length, segment::Caveat caveat) const;

  [[gnu::always_inline]] static uint64_t LapTo(record::Recorder& recorder, uint64_t now) {
    const uint64_t ticks = now - recorder.since.load(std::memory_order_relaxed);
    recorder.since.store(now, std::memory_order_release);
    return ticks;
  }

  [[gnu::always_inline]] static void AddTime(record::Recorder& recorder, record::CallRecord& record,
                                             uint64_t ticks) {
    record.ticks.Add(ticks);
    record.histograms->durations.Count(ticks * nanoseconds_per_tick_ >> kFractionBits);
    recorder.charged->ticks.Add(ticks);
  }

  // Ends an untimed call. Its estimate comes out of the time that leads up to the next timed one.
  [[gnu::always_inline]] static void AddEstimate(record::Recorder& recorder,
                                                 record::CallRecord& record) {
    const uint64_t ticks = record.estimate;
    recorder.since.store(recorder.since.load(std::memory_order_relaxed) + ticks,
                         std::memory_order_relaxed);
    record.ticks.Add(ticks);
    record.estimate_bucket->Add(1);
    recorder.charged->ticks.Add(ticks);
  }

  // In fixed point, which leaves room for a call of two days.
  static constexpr int kFractionBits = 16;
  static inline constinit uint64_t nanoseconds_per_tick_ = 1 << kFractionBits;
  static inline constinit record::TimeUnits units_;

  record::Recorder* recorder_;
  record::CallRecord* record_;
};

// Loads of the thread's own words are relaxed. segment::Thread says why the stores release.
// GCC 12 keeps a Timer or a Call in registers only if it is not const.
class Call::Timer {
 public:
  enum class Bursts : bool { kAreTimed, kMayGoUntimed };

  [[gnu::always_inline]] explicit Timer(Call call, Bursts bursts = Bursts::kAreTimed)
      : recorder_(*call.recorder_), record_(*call.record_), bursts_(bursts) {
    record_.calls.Add(1);
    if (recorder_.call.load(std::memory_order_relaxed) != 0) [[unlikely]] {
      if (IsNested(frame(), recorder_)) return;
    }
    recorder_.frame = frame();
    if (bursts == Bursts::kMayGoUntimed && record_.burst_pace.is_skipping() && recorder_.may_skip) {
      record_.burst_pace.Skip();
      recorder_.estimates.NoteUntimedCall();
      is_untimed_ = true;
    } else {
      lead_ = LapTo(recorder_, recorder_.Now());
      if (recorder_.estimates.NeedsSettling(lead_)) [[unlikely]]
        lead_ = Settle(recorder_, lead_);
      record_.lead_ticks.Add(lead_);
    }
    recorder_.charged = &recorder_.unread_communicator;
    recorder_.call.store(reinterpret_cast<uintptr_t>(&record_), std::memory_order_release);
  }

  Timer(const Timer&) = delete;

  // The time outside MPI that led up to it.
  uint64_t lead() const { return lead_; }

  [[gnu::always_inline]] ~Timer() {
    if (recorder_.frame != frame()) [[unlikely]] {
      recorder_.charged = &recorder_.unread_communicator;  // As the outer call left it.
      return;
    }
    recorder_.last_call = reinterpret_cast<uintptr_t>(&record_);
    recorder_.call.store(0, std::memory_order_release);
    if (!is_untimed_) {
      const uint64_t now = recorder_.Now();
      const uint64_t ticks = LapTo(recorder_, now);
      AddTime(recorder_, record_, ticks);
      if (bursts_ == Bursts::kMayGoUntimed && record_.burst_pace.NoteTimed(now, units_))
          [[unlikely]]
        NoteBurst({&recorder_, &record_}, ticks);
    } else if (recorder_.may_skip) [[likely]] {
      AddEstimate(recorder_, record_);
      return;
    } else {
      TimeAfterAll({&recorder_, &record_});
    }
    // Relaxed: CopyStack() looks again.
    const auto call = reinterpret_cast<uintptr_t>(&record_);
    if (recorder_.stack_request.load(std::memory_order_relaxed) == call) [[unlikely]]
      CopyStack(recorder_, call);
  }

 private:
  [[gnu::always_inline]] static const void* frame() { return __builtin_dwarf_cfa(); }

  record::Recorder& recorder_;
  record::CallRecord& record_;
  const Bursts bursts_;
  bool is_untimed_ = false;
  uint64_t lead_ = UINT64_MAX;
};

auto Call::Time(auto make) const {
  if (!*this) return make();
  Timer timer(*this);
  return make();
}

int Call::Poll(auto make, auto has_found) const {
  record::Recorder& recorder = *recorder_;
  record::CallRecord& record = *record_;
  if (recorder.call.load(std::memory_order_relaxed) != 0 || !record.poll_pace.TrySkip())
      [[unlikely]] {
    const uintptr_t call_before = recorder.last_call;
    uint64_t lead = 0;
    uint64_t start = 0;
    int error = 0;
    {
      Timer timer(*this);
      lead = timer.lead();
      start = recorder.since.load(std::memory_order_relaxed);
      error = make();
    }
    const bool is_empty = error == 0 && !has_found();
    NoteTimedPoll(*this, lead, start, is_empty);
    NoteGap(*this, call_before, lead, is_empty);
    return error;
  }
  record.calls.Add(1);
  recorder.charged = &recorder.unread_communicator;
  const int error = make();
  recorder.last_call = reinterpret_cast<uintptr_t>(&record);
  AddEstimate(recorder, record);
  if (error != 0 || has_found()) [[unlikely]]
    NoteFound(*this);
  return error;
}

}  // namespace ranktap::mpi
