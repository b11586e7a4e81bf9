#include "client/segment/view.h"

#include <algorithm>
#include <unordered_set>

namespace ranktap::segment {

std::string_view View::NameAt(Offset offset) const {
  const Name* name = At<Name>(offset);
  if (name == nullptr) return {};
  return {reinterpret_cast<const char*>(name + 1),
          std::min<size_t>({name->size, kMaxNameBytes, kBytes - offset - sizeof(Name)})};
}

std::string_view View::ProfilerOf(Offset name) const {
  const auto* profiler =
      At<Name>(name) == nullptr ? nullptr : At<Profiler>(At<Name>(name)->profiler);
  return profiler == nullptr ? std::string_view() : NameAt(profiler->name);
}

std::vector<Offset> View::Threads() const {
  std::vector<Offset> threads;
  std::unordered_set<Offset> seen;
  for (Offset offset = header_->newest_thread.load(std::memory_order_acquire);
       At<Thread>(offset) != nullptr && seen.insert(offset).second;
       offset = At<Thread>(offset)->previous)
    threads.push_back(offset);
  return threads;
}

std::vector<Offset> View::RecordsAfter(const Thread& thread, Offset newest_known) const {
  std::vector<Offset> fresh;
  Offset offset = thread.newest_record.load(std::memory_order_acquire);
  // One thread's records lie in the order of their making, so the walk must descend.
  while (offset > newest_known && At<Record>(offset) != nullptr &&
         (fresh.empty() || offset < fresh.back())) {
    fresh.push_back(offset);
    offset = At<Record>(offset)->previous;
  }
  std::reverse(fresh.begin(), fresh.end());
  return fresh;
}

std::optional<Identity> View::IdentityOf(Offset offset) const {
  const Record& record = *At<Record>(offset);
  Identity identity = {record.kind, NameAt(record.name)};
  const auto if_whole = [&](const void* whole) {
    return whole == nullptr ? std::nullopt : std::optional(identity);
  };
  switch (identity.kind) {
    case Kind::kRegion:
      identity.profiler = ProfilerOf(record.name);
      [[fallthrough]];
    case Kind::kEpoch:
      return if_whole(At<Region>(offset));
    case Kind::kGauges:
      return if_whole(At<Gauges>(offset));
    case Kind::kFunction:
      return if_whole(At<Function>(offset));
    case Kind::kCall:
      if (const Call* call = At<Call>(offset)) return IdentityOf(*call);
      break;
    case Kind::kPeer:
      if (const Peer* peer = At<Peer>(offset))
        return Identity{.kind = Kind::kPeer, .index = peer->rank};
      break;
    case Kind::kTarget:
      if (const Target* target = At<Target>(offset))
        return Identity{.kind = Kind::kTarget, .index = target->rank};
      break;
    case Kind::kCommunicator:
      if (const auto* communicator = At<Communicator>(offset)) {
        identity.module = NameAt(communicator->module);
        identity.module_offset = Merged("", identity.module, communicator->module_offset);
        identity.index = communicator->size;
        return identity;
      }
      break;
    default:
      break;
  }
  return std::nullopt;
}

std::optional<Identity> View::IdentityOf(const Call& call) const {
  const Record* function = At<Record>(call.function);
  if (function == nullptr) return std::nullopt;
  Identity identity = {.kind = Kind::kCall,
                       .name = NameAt(function->name),
                       .module = NameAt(call.name),
                       .is_poll = call.is_poll()};
  identity.module_offset = Merged(identity.name, identity.module, call.module_offset);
  return identity;
}

uint64_t View::Merged(std::string_view function, std::string_view module, uint64_t offset) const {
  const bool is_compiled = offset != 0 && FileOfSite(module) == module;
  return merger_ != nullptr && is_compiled ? (*merger_)(function, module, offset) : offset;
}

Counters View::Read(const Region& region, const Extremes& extremes, uint64_t now) const {
  // First, so that no more calls seem to have ended than began.
  const uint64_t ended_calls = region.ended_calls.Read();
  const uint64_t ended_time = Nanoseconds(region.ended_ticks.Read());
  const int64_t shortest = extremes.shortest;
  return {kRegionMetrics,
          {region.calls.Read(), Nanoseconds(region.time.Read(now)), ended_calls, ended_time,
           WordOf(region.squared_ticks.Read() * nanoseconds_per_tick_ * nanoseconds_per_tick_,
                  kSquaredTime),
           shortest == INT64_MAX ? 0 : std::max<uint64_t>(Nanoseconds(shortest), 1),
           Nanoseconds(extremes.longest)}};
}

Counters View::Read(const Call& call, const Thread& thread, bool is_file, uint64_t now) const {
  return {is_file ? std::span<const Metric>(kFileCallMetrics) : kMessageCallMetrics,
          {call.calls.Read(), Nanoseconds(TicksOf(call, thread, now)),
           Nanoseconds(call.lead_ticks.Read()), call.sent.bytes.Read(), call.received_bytes.Read(),
           call.sent.messages.Read(), call.received_messages.Read()}};
}

Counters View::Read(const Communicator& communicator) const {
  return Timed(communicator.calls.Read(), communicator.ticks.Read());
}

Counters View::Read(const Gauges& gauges) {
  Counters counters = {kGaugeMetrics};
  static_assert(kGaugeMetrics.size() <= Counters().values.size());
  for (size_t i = 0; i < kGaugeMetrics.size(); ++i)
    counters.values[i] = WordOf(gauges.totals[i].Read(), kGaugeMetrics[i]);
  return counters;
}

Counters View::Read(const Peer& peer) {
  return {kPeerMetrics, {peer.sent.bytes.Read(), peer.sent.messages.Read()}};
}

Counters View::Read(const Target& target) {
  return {kTargetMetrics,
          {target.sent.bytes.Read(), target.received.bytes.Read(), target.sent.messages.Read(),
           target.received.messages.Read()}};
}

Counters View::Timed(uint64_t calls, uint64_t ticks) const {
  return {kTimedMetrics, {calls, Nanoseconds(ticks)}};
}

// With the call that is under way, if this is it.
uint64_t View::TicksOf(const Call& call, const Thread& thread, uint64_t now) const {
  const uintptr_t address = header_->address + (reinterpret_cast<uintptr_t>(&call) -
                                                reinterpret_cast<uintptr_t>(header_));
  const uint64_t ticks = call.ticks.Read();
  if (thread.call != address) return ticks;
  const uint64_t since = thread.since;
  return thread.call == address && since < now ? ticks + (now - since) : ticks;
}

uint64_t View::Nanoseconds(uint64_t ticks) const {
  // A thread that moves between cores whose counters differ a little can add a negative time.
  return static_cast<uint64_t>(std::max(static_cast<double>(static_cast<int64_t>(ticks)), 0.0) *
                               nanoseconds_per_tick_);
}

}  // namespace ranktap::segment
