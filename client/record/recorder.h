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

// How an end fitted the open regions.
enum class Fit : uint8_t { kInnermost, kOuter, kNone };

// One thread's tree of regions and calls. Only that thread may use it.
//
// What is inline here is the hot path: it never allocates, locks or enters the kernel. The first
// sight of a region, site or peer takes the slow way, in recorder.cc. Nothing fails: what there is
// no room for is folded into a coarser record or, at the very last, goes to one that nobody reads.
class Recorder {
 public:
  // Links a new thread into the segment. Not valid() if there is no room.
  explicit Recorder(Arena& arena);
  bool valid() const { return frames_[0].region != 0; }

  void Begin(Label label);
  Fit End(uint64_t hash);

  // Begin and End for the usual case. They return false, having done nothing, in any other. They
  // make no call, so that their callers need no stack frame.
  [[gnu::always_inline]] bool TryBegin(uint64_t hash) {
    if (!clock_.is_counter() || top_ == &frames_[kMaxDepth]) [[unlikely]]
      return false;
    const segment::Offset region = index_.Find(top_->region, hash);
    if (region == 0) [[unlikely]]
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
    return At<char>(At<segment::Region>(top_->region)->name + sizeof(segment::Name));
  }

  // For the thread that takes the recorder over.
  void Resume() { calling = {.last_end = Now()}; }
  // Leaves no region open, so that another thread can take the recorder over.
  void EndAll();

  // A copy of the name that lasts as long as the segment.
  const segment::Name* Intern(Label label) {
    return At<segment::Name>(NameOr(label, Budget::kRegions, other_name_));
  }

  // The call known as `key` in the open region, or null if it has not been added there.
  segment::Call* FindCall(uint64_t key) const {
    const segment::Offset offset = index_.Find(top_->region, key);
    if (offset == 0) [[unlikely]]
      return nullptr;

    return At<segment::Call>(offset);
  }
  segment::Call& AddCall(uint64_t key, std::string_view function, Site site);
  // Makes FindCall(key) give unread_call() in the open region.
  void IgnoreCall(uint64_t key);
  segment::Call& unread_call() const { return *At<segment::Call>(unread_); }

  // Most sites send to the same rank as last time.
  segment::Peer& PeerOf(segment::Call& call, int32_t rank) {
    if (call.last_peer_rank != rank) [[unlikely]]
      FindPeer(call, rank);
    return *At<segment::Peer>(call.last_peer);
  }

  segment::Function& FunctionOf(const segment::Call& call) const {
    return *At<segment::Function>(call.function);
  }

  // Each makes the communicator known as `key` the call's last. The first is false if it is new.
  bool FindCommunicator(segment::Call& call, uint64_t key);
  void AddCommunicator(segment::Call& call, uint64_t key, std::string_view name, Site origin,
                       int32_t size);
  segment::Communicator& LastCommunicatorOf(const segment::Call& call) const {
    return *At<segment::Communicator>(call.last_communicator);
  }

  uint64_t Now() const { return clock_.Now(); }
  const segment::Header& header() const { return *At<segment::Header>(0); }
  segment::Offset thread() const { return thread_; }
  Scratch::Block& scratch() { return scratch_; }

  // The thread's outermost MPI call.
  struct Calling {
    const void* frame = nullptr;  // Its wrapper's stack frame; null between calls.
    segment::Call* record = nullptr;
    uint64_t last_end = 0;  // When the one before it ended.
  } calling;

 private:
  // Deeper regions count as calls of "(other)", and their time stays with the deepest.
  static constexpr int kMaxDepth = 255;

  struct Frame {
    uint64_t hash;
    segment::Offset region;
  };

  template <class T>
  T* At(segment::Offset offset) const {
    return reinterpret_cast<T*>(base_ + offset);
  }
  segment::Offset OffsetOf(const void* place) const {
    return static_cast<const char*>(place) - base_;
  }

  void Push(uint64_t hash, segment::Offset offset, uint64_t now) {
    segment::Region& region = *At<segment::Region>(offset);
    *++top_ = {hash, offset};
    region.calls.Add(1);
    region.time.Start(now);
  }
  void Pop(uint64_t now) { At<segment::Region>((top_--)->region)->time.Stop(now); }

  template <class T, class Fill>
  segment::Offset FindOrAdd(segment::Offset parent, uint64_t key, Budget budget, Fill fill);
  segment::Offset NameOr(Label label, Budget budget, segment::Offset fallback);
  segment::Offset AddRegion(Label label);
  segment::Offset OtherRegion();
  void FindPeer(segment::Call& call, int32_t rank);

  char* const base_;
  const segment::Clock clock_;
  Frame* top_ = frames_;
  uint64_t too_deep_ = 0;
  segment::Offset unread_ =
      0;  // A Call in no list, which can stand in for any record but a Function.
  Scratch::Block scratch_;
  Index index_;

  Arena& arena_;
  segment::Offset thread_ = 0;
  segment::Offset other_name_ = 0;
  Frame frames_[kMaxDepth + 1] = {};
};

}  // namespace ranktap::record
