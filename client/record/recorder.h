#pragma once

#include <cstdint>
#include <string_view>

#include "client/record/arena.h"
#include "client/record/index.h"
#include "client/record/scratch.h"
#include "client/segment/layout.h"
#include "core/hash.h"

namespace ranktap::record {

// A name as the recorder takes it. Equal hashes are taken for equal names.
struct Label {
  static Label Of(std::string_view text) { return {Hash(text), text}; }

  uint64_t hash;
  std::string_view text;
};

// Where a call comes from.
struct Site {
  std::string_view module;
  uint64_t offset = 0;
};

// A Call, and what its owner keeps beside it to find the rest quickly.
struct CallRecord : segment::Call {
  explicit CallRecord(segment::Function& function) : histograms(&function) {}

  segment::Function* histograms;

  uint64_t key = 0;
  const segment::Region* region = nullptr;
  // Most sites use the same communicator and send to the same rank as last time.
  uint64_t last_handle = 0;
  uint64_t last_generation = 0;
  segment::Communicator* last_communicator = nullptr;
  int32_t last_peer_rank = INT32_MIN;
  segment::Sends* last_peer = nullptr;
};

// How an end fitted the open regions.
enum class Fit : uint8_t { kInnermost, kOuter, kNone };

// One thread's tree of regions and calls. Only that thread may use it.
//
// What is inline here is the hot path: it never allocates, locks or enters the kernel. The first
// sight of a region, site or peer takes the slow way, in recorder.cc. Nothing fails: what there is
// no room for is folded into a coarser record or, at the very last, goes to one that nobody reads.
class Recorder : public segment::Thread {
 public:
  // Links a new thread into the segment, where it lives. Null if there is no room.
  static Recorder* Make(Arena& arena);

  void Begin(Label label);
  Fit End(uint64_t hash);

  // Begin and End for the usual case. They return false, having done nothing, in any other. They
  // make no call, so that their callers need no stack frame.
  [[gnu::always_inline]] bool TryBegin(uint64_t hash) {
    if (!clock_.is_counter() || top_ == &frames_[kMaxDepth]) [[unlikely]]
      return false;
    auto* region = static_cast<segment::Region*>(index_.Find(KeyUnder(top_->region, hash)));
    if (region == nullptr) [[unlikely]]
      return false;
    Push(hash, region, Now());
    return true;
  }

  [[gnu::always_inline]] bool TryEnd(uint64_t hash) {
    return top_->hash == hash && TryEndInnermost();
  }

  [[gnu::always_inline]] bool TryEndInnermost() {
    if (!clock_.is_counter() || too_deep_ != 0) [[unlikely]]
      return false;
    Pop(Now());
    return true;
  }

  // Comparing with this is quicker than hashing a name. Empty if no region is open.
  const char* innermost_name() const {
    return At<char>(top_->region->name + sizeof(segment::Name));
  }

  // For the thread that takes the recorder over.
  void Resume() {
    call = 0;
    since = Now();
  }
  // Leaves no region open, so that another thread can take the recorder over.
  void EndAll();

  // A copy of the name that lasts as long as the segment.
  const segment::Name* Intern(Label label) {
    return At<segment::Name>(NameOr(label, Budget::kRegions, other_name_));
  }

  // The call known as `key` in the open region, or null if it has not been added there.
  CallRecord* FindCall(uint64_t key);
  // The same, but also null unless it has been found lately.
  CallRecord* RecallCall(uint64_t key) const {
    CallRecord* record = recent_calls_[key % kRecentCalls];
    if (record->key == key && record->region == top_->region) [[likely]]
      return record;
    return nullptr;
  }
  CallRecord& AddCall(uint64_t key, std::string_view function, Site site);
  // Makes FindCall(key) give unread_call() in the open region.
  void IgnoreCall(uint64_t key);
  CallRecord& unread_call() const { return *unread_call_; }

  // If there is no room for the peer, these are the call's own.
  segment::Sends& SendsTo(CallRecord& call, int32_t rank) {
    if (call.last_peer_rank != rank) [[unlikely]]
      FindPeer(call, rank);
    return *call.last_peer;
  }

  // Null if it has not been added.
  segment::Communicator* FindCommunicator(uint64_t key) const;
  segment::Communicator& AddCommunicator(uint64_t key, std::string_view name, Site origin,
                                         int32_t size);
  segment::Communicator& unread_communicator() { return unread_communicator_; }

  uint64_t Now() const { return clock_.Now(); }
  segment::Offset thread() const { return arena_.OffsetOf(this); }
  Scratch::Block& scratch() { return scratch_; }

  // Of the thread's outermost MPI call: its wrapper's stack frame, and who gets its time.
  const void* frame = nullptr;
  segment::Communicator* charged = nullptr;
  // While it has no thread.
  Recorder* next_free = nullptr;

 private:
  // Deeper regions count as calls of "(other)", and their time stays with the deepest.
  static constexpr int kMaxDepth = 255;

  static constexpr size_t kRecentCalls = 256;

  struct Unread;

  struct Frame {
    uint64_t hash;
    segment::Region* region;
  };

  Recorder(Arena& arena, Frame* frames, Index& index);

  // A record's key in the index. Equal keys are taken for equal records.
  static uint64_t KeyUnder(const void* parent, uint64_t key) {
    return reinterpret_cast<uintptr_t>(parent) * 0xd1b54a32d192ed03 + key;
  }

  template <class T>
  T* At(segment::Offset offset) const {
    return reinterpret_cast<T*>(base_ + offset);
  }

  void Push(uint64_t hash, segment::Region* region, uint64_t now) {
    *++top_ = {hash, region};
    region->calls.Add(1);
    region->time.Start(now);
  }
  void Pop(uint64_t now) { (top_--)->region->time.Stop(now); }

  template <class T, class Build>
  T* FindOrAdd(const segment::Record* parent, uint64_t key, Budget budget, Build make);
  segment::Offset NameOr(Label label, Budget budget, segment::Offset fallback);
  segment::Region* AddRegion(Label label);
  segment::Region* OtherRegion();
  void FindPeer(CallRecord& call, int32_t rank);

  char* const base_;
  const segment::Clock clock_;
  Frame* const frames_;
  Frame* top_ = frames_;
  uint64_t too_deep_ = 0;
  CallRecord* unread_call_ = nullptr;
  segment::Communicator unread_communicator_;
  Scratch::Block scratch_;
  Index& index_;

  Arena& arena_;

  segment::Offset other_name_ = 0;
  Unread* unread_ = nullptr;
  CallRecord* recent_calls_[kRecentCalls] = {};  // By the low bits of their sites.
};

}  // namespace ranktap::record
