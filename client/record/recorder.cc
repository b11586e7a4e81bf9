#include "client/record/recorder.h"

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <cstring>
#include <new>

namespace ranktap::record {

using segment::Offset;

namespace {

// In the index, names hang from an offset that no record has.
constexpr Offset kNames = 1;

}  // namespace

Recorder::Recorder(Arena& arena) : base_(arena.At<char>(0)), clock_(arena.clock()), arena_(arena) {
  thread_ = arena.Allocate(sizeof(segment::Thread), Budget::kReserve);
  unread_ = arena.Allocate(2 * segment::kAlignment + sizeof(segment::Function), Budget::kReserve);
  other_name_ = NameOr(Label::Of("(other)"), Budget::kReserve, 0);
  if (thread_ == 0 || unread_ == 0 || other_name_ == 0) return;
  segment::Thread& thread = *new (At<void>(thread_)) segment::Thread;
  segment::Call& unread = *new (At<void>(unread_)) segment::Call;
  unread.name = other_name_;
  unread.function = unread_ + 2 * segment::kAlignment;
  frames_[0].region = FindOrAdd<segment::Region>(0, 0, Budget::kReserve, [&](auto& root) {
    root.name = NameOr(Label::Of(""), Budget::kReserve, other_name_);
  });

  segment::Header& header = arena.header();
  uint64_t unstarted = 0;
  if (header.started_at.compare_exchange_strong(unstarted, Now())) {
    header.main_thread = thread_;
    header.cpu_nanoseconds_at_start = segment::NanosecondsOn(CLOCK_PROCESS_CPUTIME_ID);
  }
  thread.previous = header.newest_thread.load();
  while (!header.newest_thread.compare_exchange_weak(thread.previous, thread_)) {
  }
}

void Recorder::EndAll() {
  too_deep_ = 0;
  while (top_ != frames_) Pop(Now());
}

void Recorder::Begin(Label label) {
  if (top_ == &frames_[kMaxDepth]) {
    ++too_deep_;
    arena_.Admit(segment::kFoldedRegions);
    At<segment::Region>(OtherRegion())->calls.Add(1);
    return;
  }
  const Offset region = AddRegion(label);
  Push(label.hash, region, Now());
}

Fit Recorder::End(uint64_t hash) {
  if (too_deep_ != 0) {
    --too_deep_;
    return Fit::kInnermost;
  }
  const Frame* named = top_;
  while (named != frames_ && named->hash != hash) --named;
  if (named == frames_) return Fit::kNone;
  const Fit fit = named == top_ ? Fit::kInnermost : Fit::kOuter;
  while (top_ >= named) Pop(Now());
  return fit;
}

// Zero if there is no room. `fill` runs before the reader can see the record.
template <class T, class Fill>
Offset Recorder::FindOrAdd(Offset parent, uint64_t key, Budget budget, Fill fill) {
  if (const Offset known = index_.Find(parent, key); known != 0) return known;
  const Offset offset =
      parent != unread_ && index_.Reserve() ? arena_.Allocate(sizeof(T), budget) : 0;
  if (offset == 0) return 0;
  std::atomic<Offset>& newest = At<segment::Thread>(thread_)->newest_record;
  T& record = *new (At<void>(offset)) T;
  record.kind = T::kKind;
  record.previous = newest.load(std::memory_order_relaxed);  // Our own store.
  record.parent = parent;
  fill(record);
  newest.store(offset, std::memory_order_release);
  index_.Add(parent, key, offset);
  return offset;
}

Offset Recorder::NameOr(Label label, Budget budget, Offset fallback) {
  if (const Offset known = index_.Find(kNames, label.hash); known != 0) return known;
  const size_t size = std::min<size_t>(label.text.size(), segment::kMaxNameBytes);
  const Offset offset =
      index_.Reserve() ? arena_.Allocate(sizeof(segment::Name) + size + 1, budget) : 0;
  if (offset == 0) return fallback;
  *At<segment::Name>(offset) = {label.hash, static_cast<uint32_t>(size)};
  char* text = At<char>(offset + sizeof(segment::Name));
  label.text.copy(text, size);
  if (size < label.text.size()) std::snprintf(text + size - 19, 20, "...%016" PRIx64, label.hash);
  index_.Add(kNames, label.hash, offset);
  return offset;
}

Offset Recorder::AddRegion(Label label) {
  if (const Offset known = index_.Find(top_->region, label.hash); known != 0) return known;
  const Offset name = NameOr(label, Budget::kRegions, 0);
  const auto fill = [&](segment::Region& region) { region.name = name; };
  const Offset offset =
      name == 0 ? 0 : FindOrAdd<segment::Region>(top_->region, label.hash, Budget::kRegions, fill);
  return offset != 0 ? offset : OtherRegion();
}

Offset Recorder::OtherRegion() {
  const auto fill = [&](segment::Region& region) { region.name = other_name_; };
  const uint64_t hash = At<segment::Name>(other_name_)->hash;
  const Offset offset = FindOrAdd<segment::Region>(top_->region, hash, Budget::kReserve, fill);
  return offset != 0 ? offset : unread_;
}

segment::Call& Recorder::AddCall(uint64_t key, std::string_view function_name, Site site) {
  const Label label = Label::Of(function_name);
  const Offset name = NameOr(label, Budget::kReserve, other_name_);
  const Offset function = FindOrAdd<segment::Function>(0, label.hash, Budget::kReserve,
                                                       [&](auto& added) { added.name = name; });
  if (function == 0) return unread_call();

  const auto add = [&](uint64_t index_key, Budget budget, Offset module, uint64_t module_offset) {
    return FindOrAdd<segment::Call>(top_->region, index_key, budget, [&](segment::Call& call) {
      call.name = module;
      call.function = function;
      call.module_offset = module_offset;
      call.key = key;
    });
  };
  Offset offset =
      add(key, Budget::kTraffic, NameOr(Label::Of(site.module), Budget::kTraffic, 0), site.offset);
  if (offset != 0) return *At<segment::Call>(offset);
  // The function's other sites in this region share one record.
  offset = add(function, Budget::kReserve, 0, 0);
  return offset != 0 ? *At<segment::Call>(offset) : unread_call();
}

bool Recorder::FindCommunicator(segment::Call& call, uint64_t key) {
  call.last_communicator_key = key;
  call.last_communicator = &call == &unread_call() ? unread_ : index_.Find(0, key);
  return call.last_communicator != 0;
}

void Recorder::AddCommunicator(segment::Call& call, uint64_t key, std::string_view name,
                               Site origin, int32_t size) {
  const Offset name_offset = NameOr(Label::Of(name), Budget::kTraffic, other_name_);
  const Offset module = NameOr(Label::Of(origin.module), Budget::kTraffic, 0);
  const Offset offset =
      FindOrAdd<segment::Communicator>(0, key, Budget::kTraffic, [&](segment::Communicator& added) {
        added.name = name_offset;
        added.size = size;
        added.module = module;
        added.module_offset = origin.offset;
      });
  call.last_communicator_key = key;
  call.last_communicator = offset != 0 ? offset : unread_;
}

void Recorder::IgnoreCall(uint64_t key) {
  if (index_.Reserve()) index_.Add(top_->region, key, unread_);
}

void Recorder::FindPeer(segment::Call& call, int32_t rank) {
  const auto fill = [&](segment::Peer& peer) { peer.rank = rank; };
  const Offset offset = FindOrAdd<segment::Peer>(OffsetOf(&call), rank, Budget::kTraffic, fill);
  call.last_peer = offset != 0 ? offset : unread_;
  call.last_peer_rank = rank;
}

}  // namespace ranktap::record
