// All that one thread records: its regions, MPI calls and values. The MPI wrappers and the region
// API write through the calling thread's Recorder, which they get from process.h.

#pragma once

#include <cstdint>
#include <string_view>

#include "client/record/burst_pace.h"
#include "client/record/poll_pace.h"
#include "client/record/process_state.h"
#include "client/record/region_stack.h"
#include "client/record/scratch.h"
#include "client/record/thread_records.h"
#include "client/segment/layout.h"

namespace ranktap::record {

// Where a call comes from.
struct Site {
  std::string_view module;
  uint64_t offset = 0;
};

// A Call, and what its owner keeps beside it to find the rest quickly.
struct CallRecord : segment::Call {
  segment::Function* histograms = nullptr;
  uint64_t key = 0;
  const segment::Region* region = nullptr;
  // Most sites use the same communicator and send to the same rank as last time.
  uint64_t last_handle = 0;
  uint64_t last_generation = 0;
  segment::Communicator* last_communicator = nullptr;
  int32_t last_peer_rank = INT32_MIN;
  segment::Sends* last_peer = nullptr;
  segment::Membership* membership = nullptr;  // That of its latest collective.
  PollPace poll_pace;
  BurstPace burst_pace;
  // What each untimed call is taken to last, in ticks.
  uint64_t estimate = 0;
  segment::Counter* estimate_bucket = nullptr;  // Of the histogram of durations.
};

// A Recorder lives in the segment, and only its own thread may use it.
//
// As in RegionStack, what is inline is the hot path, and nothing fails.
class Recorder : public segment::Thread {
 public:
  // Links a new thread into the segment. Null if there is no room.
  static Recorder* Make(ProcessState& process_state);

  // For the thread that takes the recorder over.
  void Resume() {
    call = 0;
    since = Now();
  }

  // A copy of the name that lasts as long as the segment.
  const segment::Name* Intern(Label label);
  void SetValue(std::string_view name, double number, double total = 0);

  // The call known as `key` in the open region, or null if it has not been added there.
  CallRecord* FindCall(uint64_t key);
  // The same, but also null unless it has been found lately.
  CallRecord* RecallCall(uint64_t key) const {
    CallRecord* record = recent_calls_[key % kRecentCalls];
    if (record->key == key && record->region == regions.innermost()) [[likely]]
      return record;
    return nullptr;
  }
  CallRecord& AddCall(uint64_t key, std::string_view function, Site site, segment::Role role = {});
  // Makes FindCall(key) give `unread_call` in the open region.
  void IgnoreCall(uint64_t key) { records.Alias(regions.innermost(), key, &unread_call); }

  // If there is no room for the peer, these are the call's own.
  segment::Sends& SendsTo(CallRecord& record, int32_t rank) {
    if (record.last_peer_rank != rank) [[unlikely]]
      FindPeer(record, rank);
    return *record.last_peer;
  }

  // Null if there is no room.
  segment::Target* TargetOf(CallRecord& record, int32_t rank);

  // Null if it has not been added in this epoch.
  segment::Communicator* FindCommunicator(uint64_t key) const {
    return records.Find<segment::Communicator>(regions.scope(), key);
  }
  segment::Communicator& AddCommunicator(uint64_t key, std::string_view name, Site origin,
                                         int32_t size);

  uint64_t Now() const { return clock_.Now(); }
  segment::Offset thread() const { return records.arena().OffsetOf(this); }

  // Of the thread's outermost MPI call: its wrapper's stack frame, and who gets its time.
  const void* frame = nullptr;
  segment::Communicator* charged = nullptr;
  uintptr_t empty_poll = 0;  // The address of its last timed poll, if that found nothing.
  Estimates estimates;
  Scratch::Block scratch;
  ThreadRecords records;
  RegionStack regions;

  // In no list. They take what is not to be counted, or what there is no room for.
  CallRecord unread_call;
  segment::Communicator unread_communicator;

  Recorder* next_free = nullptr;  // While it has no thread.

 private:
  static constexpr size_t kRecentCalls = 256;

  Recorder(ProcessState& process_state, RegionStack::Frames& frames);
  void FindPeer(CallRecord& record, int32_t rank);

  const segment::Clock clock_;
  CallRecord* recent_calls_[kRecentCalls] = {};  // By the low bits of their sites.
  segment::Function unread_function_;
};

}  // namespace ranktap::record
