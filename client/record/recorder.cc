#include "client/record/recorder.h"

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <cstring>
#include <new>

namespace ranktap::record {

using segment::Offset;

namespace {

template <class T, class... Arguments>
T& Named(T* memory, Offset name, Arguments&... arguments) {
  T& record = *new (memory) T(arguments...);
  record.name = name;
  return record;
}

}  // namespace

// Records in no list, which take what there is no room for.
struct Recorder::Unread {
  segment::Function function;
  CallRecord call{function};
  segment::Region region;
};

Recorder* Recorder::Make(Arena& arena) {
  struct Outside {
    Index index;
    Frame frames[kMaxDepth + 1];
  };
  const Offset offset = arena.Allocate(sizeof(Recorder), Budget::kReserve);
  void* pages = offset == 0 ? nullptr : MapPages(sizeof(Outside));
  if (pages == nullptr) return nullptr;
  auto* outside = new (pages) Outside;
  auto* recorder = new (arena.At<void>(offset)) Recorder(arena, outside->frames, outside->index);
  if (recorder->top_->region == nullptr) return nullptr;

  segment::Header& header = arena.header();
  uint64_t unstarted = 0;
  if (header.started_at.compare_exchange_strong(unstarted, recorder->Now())) {
    header.main_thread = offset;
    header.cpu_nanoseconds_at_start = segment::NanosecondsOn(CLOCK_PROCESS_CPUTIME_ID);
  }
  recorder->previous = header.newest_thread.load();
  while (!header.newest_thread.compare_exchange_weak(recorder->previous, offset)) {
  }
  return recorder;
}

Recorder::Recorder(Arena& arena, Frame* frames, Index& index)
    : base_(arena.At<char>(0)),
      clock_(arena.clock()),
      frames_(frames),
      index_(index),
      arena_(arena) {
  const Offset unread = arena.Allocate(sizeof(Unread), Budget::kReserve);
  other_name_ = NameOr(Label::Of("(other)"), Budget::kReserve, 0);
  if (unread == 0 || other_name_ == 0) return;
  unread_ = new (At<void>(unread)) Unread;
  unread_->region.name = other_name_;

  unread_call_ = &unread_->call;
  std::fill_n(recent_calls_, kRecentCalls, unread_call_);
  const Offset no_name = NameOr(Label::Of(""), Budget::kReserve, other_name_);
  frames_[0].region = FindOrAdd<segment::Region>(nullptr, 1, Budget::kReserve,
                                                 [&](auto* root) { Named(root, no_name); });
}

void Recorder::EndAll() {
  too_deep_ = 0;
  while (top_ != frames_) Pop(Now());
}

void Recorder::Begin(Label label) {
  if (top_ == &frames_[kMaxDepth]) {
    ++too_deep_;
    arena_.Admit(segment::kFoldedRegions);
    OtherRegion()->calls.Add(1);
    return;
  }
  segment::Region* region = AddRegion(label);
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

// Null if there is no room. `make` constructs the record, before the reader can see it.
template <class T, class Build>
T* Recorder::FindOrAdd(const segment::Record* parent, uint64_t key, Budget budget, Build make) {
  if (void* known = index_.Find(KeyUnder(parent, key))) return static_cast<T*>(known);
  const bool is_read = parent != &unread_->call && parent != &unread_->region;
  const Offset offset = is_read && index_.Reserve() ? arena_.Allocate(sizeof(T), budget) : 0;
  if (offset == 0) return nullptr;

  T* record = At<T>(offset);
  make(record);
  record->kind = T::kKind;
  record->previous = newest_record.load(std::memory_order_relaxed);  // Our own store.
  record->parent = parent == nullptr ? 0 : arena_.OffsetOf(parent);
  newest_record.store(offset, std::memory_order_release);
  index_.Add(KeyUnder(parent, key), record);
  return record;
}

Offset Recorder::NameOr(Label label, Budget budget, Offset fallback) {
  const uint64_t key = KeyUnder(this, label.hash);
  if (const void* known = index_.Find(key)) return arena_.OffsetOf(known);
  const size_t size = std::min<size_t>(label.text.size(), segment::kMaxNameBytes);
  const Offset offset =
      index_.Reserve() ? arena_.Allocate(sizeof(segment::Name) + size + 1, budget) : 0;
  if (offset == 0) return fallback;
  *At<segment::Name>(offset) = {label.hash, static_cast<uint32_t>(size)};
  char* text = At<char>(offset + sizeof(segment::Name));
  label.text.copy(text, size);
  if (size < label.text.size()) std::snprintf(text + size - 19, 20, "...%016" PRIx64, label.hash);
  index_.Add(key, At<void>(offset));
  return offset;
}

segment::Region* Recorder::AddRegion(Label label) {
  const Offset name = NameOr(label, Budget::kRegions, 0);
  const auto make = [&](auto* region) { Named(region, name); };
  segment::Region* region =
      name == 0 ? nullptr
                : FindOrAdd<segment::Region>(top_->region, label.hash, Budget::kRegions, make);
  return region != nullptr ? region : OtherRegion();
}

segment::Region* Recorder::OtherRegion() {
  auto* region =
      FindOrAdd<segment::Region>(top_->region, At<segment::Name>(other_name_)->hash,
                                 Budget::kReserve, [&](auto* added) { Named(added, other_name_); });
  return region != nullptr ? region : &unread_->region;
}

CallRecord* Recorder::FindCall(uint64_t key) {
  auto* record = static_cast<CallRecord*>(index_.Find(KeyUnder(top_->region, key)));
  if (record != nullptr) recent_calls_[key % kRecentCalls] = record;
  return record;
}

CallRecord& Recorder::AddCall(uint64_t key, std::string_view function_name, Site site) {
  const Label label = Label::Of(function_name);
  const Offset name = NameOr(label, Budget::kReserve, other_name_);
  auto* function = FindOrAdd<segment::Function>(nullptr, label.hash, Budget::kReserve,
                                                [&](auto* added) { Named(added, name); });
  if (function == nullptr) return unread_call();

  const auto add = [&](uint64_t index_key, Budget budget, Offset module, uint64_t module_offset) {
    return FindOrAdd<CallRecord>(top_->region, index_key, budget, [&](CallRecord* added) {
      CallRecord& call = Named(added, module, *function);
      call.function = arena_.OffsetOf(function);
      call.module_offset = module_offset;
      call.key = key;
      call.region = top_->region;
    });
  };
  CallRecord* call =
      add(key, Budget::kTraffic, NameOr(Label::Of(site.module), Budget::kTraffic, 0), site.offset);
  // Failing that, the function's other sites in this region share one record.
  if (call == nullptr) call = add(arena_.OffsetOf(function), Budget::kReserve, 0, 0);
  return call != nullptr ? *call : unread_call();
}

segment::Communicator* Recorder::FindCommunicator(uint64_t key) const {
  return static_cast<segment::Communicator*>(index_.Find(KeyUnder(nullptr, key)));
}

segment::Communicator& Recorder::AddCommunicator(uint64_t key, std::string_view name, Site origin,
                                                 int32_t size) {
  const Offset name_offset = NameOr(Label::Of(name), Budget::kTraffic, other_name_);
  const Offset module = NameOr(Label::Of(origin.module), Budget::kTraffic, 0);
  auto* record = FindOrAdd<segment::Communicator>(nullptr, key, Budget::kTraffic, [&](auto* added) {
    segment::Communicator& communicator = Named(added, name_offset);
    communicator.size = size;
    communicator.module = module;
    communicator.module_offset = origin.offset;
  });
  return record != nullptr ? *record : unread_communicator_;
}

void Recorder::IgnoreCall(uint64_t key) {
  if (index_.Reserve()) index_.Add(KeyUnder(top_->region, key), unread_call_);
}

void Recorder::FindPeer(CallRecord& call, int32_t rank) {
  auto* peer = FindOrAdd<segment::Peer>(&call, rank, Budget::kTraffic,
                                        [&](auto* added) { Named(added, 0).rank = rank; });
  call.last_peer = peer != nullptr ? &peer->sent : &call.sent;
  call.last_peer_rank = rank;
}

}  // namespace ranktap::record
