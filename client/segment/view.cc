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

Figures View::Read(const Region& region, const Extremes& extremes, uint64_t now) const {
  Figures figures;
  figures[kEndedCalls] = region.ended_calls.Read();
  figures[kEndedTime] = Nanoseconds(region.ended_ticks.Read());
  figures.SetNumber(kSquaredTime,
                    region.squared_ticks.Read() * nanoseconds_per_tick_ * nanoseconds_per_tick_);
  if (const int64_t shortest = extremes.shortest; shortest != INT64_MAX)
    figures[kShortestCall] = std::max<uint64_t>(Nanoseconds(shortest), 1);
  figures[kLongestCall] = Nanoseconds(extremes.longest);
  figures[kCalls] = region.calls.Read();
  figures[kTime] = Nanoseconds(region.time.Read(now));
  return figures;
}

Figures View::Read(const Call& call, const Thread& thread, bool is_file, uint64_t now) const {
  Figures figures;
  figures[kCalls] = call.calls.Read();
  figures[kTime] = Nanoseconds(TicksOf(call, thread, now));
  figures[kLeadTime] = Nanoseconds(call.lead_ticks.Read());
  figures[is_file ? kWrittenBytes : kSentBytes] = call.sent.bytes.Read();
  figures[kSentMessages] = call.sent.messages.Read();
  figures[is_file ? kReadBytes : kReceivedBytes] = call.received_bytes.Read();
  figures[kReceivedMessages] = call.received_messages.Read();
  return figures;
}

Figures View::Read(const Communicator& communicator) const {
  Figures figures;
  figures[kCalls] = communicator.calls.Read();
  figures[kTime] = Nanoseconds(communicator.ticks.Read());
  return figures;
}

Figures View::Read(const Gauges& gauges) {
  Figures figures;
  for (size_t i = 0; i < kGaugeMetrics.size(); ++i)
    figures.SetNumber(kGaugeMetrics[i], gauges.totals[i].Read());
  return figures;
}

Figures View::Read(const Peer& peer) {
  Figures figures;
  figures[kSentBytes] = peer.sent.bytes.Read();
  figures[kSentMessages] = peer.sent.messages.Read();
  return figures;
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
