// One thread's open regions, of all profilers, above its root and the open epochs. Each Recorder
// has one, on which the region API begins and ends regions.

#pragma once

#include <cstdint>

#include "client/record/gauges.h"
#include "client/record/process_state.h"
#include "client/record/thread_records.h"

namespace ranktap::record {

// Only the thread that owns it may use it.
//
// Profilers nest independently, and pauses and epochs cut across all of them. One means serves all
// three: leave the frames above, make the change, and enter them again under their new parents.
//
// What is inline here is the hot path: it never allocates, locks or enters the kernel. Nothing
// fails: what there is no room for is folded into a coarser record or, at the very last, goes to
// one that nobody reads.
class RegionStack {
 public:
  // Deeper regions count as calls of "(other)", and their time stays with the deepest.
  static constexpr int kMaxDepth = 255;

  struct Frame {
    uint64_t hash = 0;
    segment::Region* region =
        nullptr;         // What goes inside it goes here: for a paused one, its parent.
    uint64_t start = 0;  // When the call began, less its pauses; while paused, its length so far.
    segment::Region* paused = nullptr;  // Its own record, while it is paused.
    segment::Region* home = nullptr;  // Where it began, while a pause of an outer one displaces it.
  };
  using Frames = Frame[1 + Epochs::kMaxDepth + kMaxDepth];

  RegionStack(ProcessState& process_state, ThreadRecords& records, segment::Thread& thread,
              Frames& frames);
  bool valid() const { return root_->region != nullptr; }

  void Begin(Label label);
  // Also ends the regions of the same profiler inside it.
  Fit End(Label label);
  // False if no open region of that name is running, or is paused.
  bool Pause(Label label);
  bool Resume(Label label);
  // Leaves nothing open, so that another thread can take over.
  void EndAll();

  // Begin and End for the usual case, of a profiler that has no gauges. They return false, having
  // done nothing, in any other. They make no call, so that their callers need no stack frame.
  [[gnu::always_inline]] bool TryBegin(uint64_t hash) {
    if (IsSlow() || top_ == limit_) [[unlikely]]
      return false;
    // Programs repeat themselves, and a guess that holds spares the index's cache misses.
    segment::Region* region = last_begun_->next;
    if (const uint64_t key = ThreadRecords::KeyUnder(top_->region, hash); region->key != key)
        [[unlikely]] {
      region = records_.Find<segment::Region>(top_->region, hash);
      if (region == nullptr) return false;
      region->key = key;
      last_begun_->next = region;
    }
    Push(*region, hash);
    return true;
  }

  // The same for a name that cannot change, by its word alone, once NoteConstant() has followed a
  // TryBegin() of it.
  [[gnu::always_inline]] bool TryBeginConstant(uint64_t word) {
    segment::Region& region = *last_begun_->next;
    if (region.constant != word || region.parent != records_.arena().OffsetOf(top_->region) ||
        IsSlow() || top_ == limit_)
      return false;
    Push(region, region.key - ThreadRecords::KeyUnder(top_->region, 0));
    return true;
  }
  void NoteConstant(uint64_t word) { top_->region->constant = word; }
  [[gnu::always_inline]] bool TryEndConstant(uint64_t word) {
    return top_->region->constant == word && TryEndInnermost();
  }

  [[gnu::always_inline]] bool TryEnd(uint64_t hash) {
    return top_->hash == hash && TryEndInnermost();
  }

  [[gnu::always_inline]] bool TryEndInnermost() {
    if (IsSlow()) [[unlikely]]
      return false;
    const uint64_t now = arch::ReadTicks();
    const Frame& frame = *top_--;
    frame.region->time.Stop(now);
    CountCall(*frame.region, now - frame.start);
    return true;
  }

  bool HasGauges(segment::Offset profiler) const {
    return bool{process_state_.GaugesOf(profiler).Get()};
  }

  // Comparing with this is quicker than hashing a name. Empty unless it is the default profiler's.
  const char* innermost_name() const { return top_->region->text; }
  segment::Region* innermost() const { return top_->region; }
  // The innermost epoch, or the root.
  segment::Region* scope() const { return scope_->region; }

  // Follows the process into its epochs.
  void CatchUp();
  // Adds work that the program has counted to all that is running, unless hardware counts it there.
  void AddWork(Reading work);
  // Brings the gauges of the open regions up to date.
  void ReadGauges();
  // The same, but not the program's own, whose code or data may be gone.
  void ReadGaugesAtExit();

 private:
  struct GaugeRecord;

  // Relaxed: the slow way looks again.
  bool IsSlow() const { return thread_.slow_regions.load(std::memory_order_relaxed); }

  [[gnu::always_inline]] void Push(segment::Region& region, uint64_t hash) {
    last_begun_ = &region;
    Frame& frame = *++top_;
    frame.hash = hash;
    frame.region = &region;
    region.calls.Add(1);
    region.time.Start(frame.start = arch::ReadTicks());
  }

  [[gnu::always_inline]] static void CountCall(segment::Region& region, uint64_t length) {
    const auto ticks = static_cast<int64_t>(length);
    region.ended_ticks.Add(ticks);
    region.squared_ticks.Add(static_cast<double>(ticks) * static_cast<double>(ticks));
    if (!region.since_reset.Covers(ticks)) [[unlikely]] {
      region.since_reset.Cover(ticks);
      region.ever.Cover(ticks);
    }
    region.ended_calls.Add(1);
  }

  void Prepare();
  void Settle();
  Frame* Innermost(uint64_t hash, auto accepts);
  Label LabelOf(const Frame& frame) const;
  segment::Region* RecordFor(segment::Region* parent, Label label);
  GaugeRecord* GaugesOf(segment::Region& region);
  Reading Read(const GaugeChoice& choice);

  void Enter(Frame& frame, Label label);
  void Leave(Frame& frame);
  void LeaveFrom(Frame* lowest);
  void EnterFrom(Frame* lowest);
  void Finish(Frame& frame);

  Frame* top_;
  Frame* limit_;
  segment::Region* last_begun_ = &unread_;
  ThreadRecords& records_;
  segment::Thread& thread_;
  Frame* const root_;
  Frame* scope_;
  ProcessState& process_state_;
  const segment::Clock clock_;

  uint64_t epochs_version_ = 0;
  Overflow too_deep_;
  int unusual_ = 0;  // How many frames are paused or displaced, or read gauges.
  bool is_reading_gauges_ = false;
  segment::Region unread_;
};

}  // namespace ranktap::record
