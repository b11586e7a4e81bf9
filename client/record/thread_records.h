// Makes one thread's records and names in the segment, and finds them again. Each Recorder has one,
// and lends it to its RegionStack and to ProcessState.

#pragma once

#include <cstdint>
#include <new>
#include <string_view>

#include "client/record/arena.h"
#include "client/record/index.h"
#include "client/segment/layout.h"
#include "core/model/hash.h"
#include "core/model/path.h"

namespace ranktap::record {

// A name as the recorder takes it. Equal hashes are taken for equal names.
struct Label {
  [[gnu::always_inline]] static Label Of(std::string_view text, segment::Offset profiler = 0) {
    return {profiler == 0 ? Hash(text) : Mix(Hash(text), profiler), text, profiler};
  }
  static Label Of(const segment::Name& name) {
    return {name.hash, {reinterpret_cast<const char*>(&name + 1), name.size}, name.profiler};
  }

  uint64_t hash;
  std::string_view text;
  segment::Offset profiler = 0;
};

// Only the thread that owns the records may use it.
class ThreadRecords {
 public:
  ThreadRecords(Arena& arena, segment::Thread& thread) : arena_(arena), thread_(thread) {}

  Arena& arena() const { return arena_; }

  // Null if there is none. Records of different kinds under one parent need different keys.
  template <class T>
  T* Find(const void* parent, uint64_t key) const {
    return static_cast<T*>(index_.Find(KeyUnder(parent, key)));
  }

  // Null if there is no room. `fill` runs before the reader can see the record.
  template <class T>
  T* Add(const segment::Record* parent, segment::Offset name, Budget budget, auto fill) {
    // The reader knows no parent that is not in the list.
    const bool is_listed = parent == nullptr || parent->kind != segment::Kind{};
    const segment::Offset offset = is_listed ? arena_.Allocate(sizeof(T), budget) : 0;
    if (offset == 0) return nullptr;
    T* record = new (arena_.At<void>(offset)) T;
    record->kind = T::kKind;
    record->previous = thread_.newest_record.load(std::memory_order_relaxed);  // Our own store.
    record->parent = parent == nullptr ? 0 : arena_.OffsetOf(parent);
    record->name = name;
    fill(*record);
    thread_.newest_record.store(offset, std::memory_order_release);
    return record;
  }

  template <class T>
  T* FindOrAdd(const segment::Record* parent, uint64_t key, segment::Offset name, Budget budget,
               auto fill) {
    if (T* known = Find<T>(parent, key)) return known;
    T* record = index_.Reserve() ? Add<T>(parent, name, budget, fill) : nullptr;
    if (record != nullptr) index_.Add(KeyUnder(parent, key), record);
    return record;
  }

  // Makes Find(parent, key) give `record`, memory allowing.
  void Alias(const void* parent, uint64_t key, void* record) {
    if (index_.Reserve()) index_.Add(KeyUnder(parent, key), record);
  }

  // A copy that lasts as long as the segment. Zero if there is no room.
  segment::Offset NameOf(Label label, Budget budget);

  // Equal keys are taken for equal records.
  static uint64_t KeyUnder(const void* parent, uint64_t key) {
    return reinterpret_cast<uintptr_t>(parent) * 0xd1b54a32d192ed03 + key;
  }

 private:
  Index index_;
  Arena& arena_;
  segment::Thread& thread_;
};

}  // namespace ranktap::record
