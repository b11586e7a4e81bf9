#include "client/record/recorder.h"

#include <algorithm>
#include <new>

#include "client/record/pages.h"

namespace ranktap::record {

using segment::Offset;

Recorder* Recorder::Make(ProcessState& process_state) {
  Arena& arena = process_state.arena();
  const Offset offset = arena.Allocate(sizeof(Recorder), Budget::kReserve);
  auto* frames = static_cast<RegionStack::Frames*>(
      offset == 0 ? nullptr : MapPages(sizeof(RegionStack::Frames)));
  if (frames == nullptr) return nullptr;
  auto* recorder = new (arena.At<void>(offset)) Recorder(process_state, *frames);
  if (!recorder->regions.valid()) return nullptr;

  segment::Header& header = arena.header();
  uint64_t unstarted = 0;
  if (header.started_at.compare_exchange_strong(unstarted, recorder->Now())) {
    header.cpu_nanoseconds_at_start = segment::NanosecondsOn(CLOCK_PROCESS_CPUTIME_ID);
  }
  recorder->previous = header.newest_thread.load();
  while (!header.newest_thread.compare_exchange_weak(recorder->previous, offset)) {
  }
  return recorder;
}

Recorder::Recorder(ProcessState& process_state, RegionStack::Frames& frames)
    : records(process_state.arena(), *this),
      regions(process_state, records, *this, frames),
      clock_(process_state.arena().clock()) {
  unread_call.histograms = &unread_function_;
  std::fill_n(recent_calls_, kRecentCalls, &unread_call);
}

const segment::Name* Recorder::Intern(Label label) {
  Offset name = records.NameOf(label, Budget::kRegions);
  if (name == 0) name = records.NameOf(Label::Of(kOther, label.profiler), Budget::kReserve);
  if (name == 0) name = records.NameOf(Label::Of(kOther), Budget::kReserve);
  return records.arena().At<segment::Name>(name);
}

void Recorder::SetValue(std::string_view name, double number, double total) {
  const Label label = Label::Of(name);
  const uint64_t now = Now();
  const auto set = [&](segment::Value& value) {
    value.number.Set(number);
    value.total.Set(total);
    value.set_at.store(now, std::memory_order_release);
    value.settings.Add(1);
  };
  if (auto* known = records.Find<segment::Value>(nullptr, label.hash)) return set(*known);
  const Offset kept = records.NameOf(label, Budget::kMarks);
  if (kept == 0) return;
  records.FindOrAdd<segment::Value>(nullptr, label.hash, kept, Budget::kMarks,
                                    [&](segment::Value& added) {
                                      added.first_number = number;
                                      added.first_set_at = now;
                                      set(added);
                                    });
}

CallRecord* Recorder::FindCall(uint64_t key) {
  auto* record = records.Find<CallRecord>(regions.innermost(), key);
  if (record != nullptr) recent_calls_[key % kRecentCalls] = record;
  return record;
}

CallRecord& Recorder::AddCall(uint64_t key, std::string_view function_name, Site site,
                              segment::Role role) {
  const Label label = Label::Of(function_name);
  const Offset name = records.NameOf(label, Budget::kReserve);
  // A region may have the function's name, so the key is not the name's hash alone.
  auto* function = name == 0
                       ? nullptr
                       : records.FindOrAdd<segment::Function>(regions.scope(), label.hash + 1, name,
                                                              Budget::kReserve, [](auto&) {});
  if (function == nullptr) return unread_call;

  const auto add = [&](uint64_t index_key, Budget budget, Offset module, uint64_t module_offset) {
    return records.FindOrAdd<CallRecord>(
        regions.innermost(), index_key, module, budget, [&](CallRecord& added) {
          added.function = records.arena().OffsetOf(added.histograms = function);
          added.module_offset = module_offset;
          added.role = role;
          added.key = key;
          added.region = regions.innermost();
        });
  };
  CallRecord* record = add(key, Budget::kTraffic,
                           records.NameOf(Label::Of(site.module), Budget::kTraffic), site.offset);
  // Failing that, the function's other sites in this region share one record.
  if (record == nullptr) record = add(name, Budget::kReserve, 0, 0);
  return record != nullptr ? *record : unread_call;
}

segment::Communicator& Recorder::AddCommunicator(uint64_t key, std::string_view name, Site origin,
                                                 int32_t size) {
  const Offset kept = records.NameOf(Label::Of(name), Budget::kTraffic);
  const Offset module = records.NameOf(Label::Of(origin.module), Budget::kTraffic);
  auto* record = records.FindOrAdd<segment::Communicator>(
      regions.scope(), key, kept, Budget::kTraffic, [&](segment::Communicator& added) {
        added.size = size;
        added.module = module;
        added.module_offset = origin.offset;
      });
  return record != nullptr ? *record : unread_communicator;
}

segment::Target* Recorder::TargetOf(CallRecord& record, int32_t rank) {
  return records.FindOrAdd<segment::Target>(&record, rank, 0, Budget::kTraffic,
                                            [&](segment::Target& added) { added.rank = rank; });
}

void Recorder::FindPeer(CallRecord& record, int32_t rank) {
  auto* peer = records.FindOrAdd<segment::Peer>(&record, rank, 0, Budget::kTraffic,
                                                [&](segment::Peer& added) { added.rank = rank; });
  record.last_peer = peer != nullptr ? &peer->sent : &record.sent;
  record.last_peer_rank = rank;
}

}  // namespace ranktap::record
