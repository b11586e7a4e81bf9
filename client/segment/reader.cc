#include "client/segment/reader.h"

#include <algorithm>
#include <utility>

namespace ranktap::segment {
namespace {

// What a call adds to the region that it was made in.
Figures ShareOfRegion(const Figures& call, bool is_file) {
  Figures share;
  share[is_file ? kIoTime : kMpiTime] = call[kTime];
  for (Metric metric : kTrafficMetrics) share[metric] = call[metric];
  return share;
}

}  // namespace

void Reader::Read(uint64_t now) {
  const auto& header = *reinterpret_cast<const Header*>(base_);
  if (const uint64_t stopped_at = header.stopped_at.load(); stopped_at != 0) now = stopped_at;
  vitals_[kTreeTime] = std::max(vitals_[kTreeTime], Nanoseconds(header.tree_ticks.Read()));
  Offset offset = header.newest_thread.load(std::memory_order_acquire);
  for (++reads_; At<Thread>(offset) != nullptr;) {
    const Thread& thread = *At<Thread>(offset);
    ThreadSources& known = threads_[offset];
    if (std::exchange(known.last_read, reads_) == reads_) break;  // A cycle.
    Discover(thread, known);
    ReadThread(thread, known, now, offset == header.main_thread.load());
    offset = thread.previous;
  }
}

std::string_view Reader::NameAt(Offset offset) const {
  const Name* name = At<Name>(offset);
  if (name == nullptr) return {};
  const size_t start = offset + sizeof(Name);
  return {base_ + start, std::min<size_t>({name->size, kMaxNameBytes, kBytes - start})};
}

uint64_t Reader::Declare(uint64_t parent, v1::Kind kind, std::string_view name,
                         std::string_view module, uint64_t offset) {
  v1::Path path = MakePath(parent, kind, {name.data(), name.size()}, offset);
  const uint64_t id = path.id();
  path_sink_(std::move(path), module);
  return id;
}

size_t Reader::Headline(uint64_t path) {
  if (profile_.Find({path}) == nullptr) headline_rows_.push_back(profile_.Place({path}));
  return profile_.Place({path});
}

void Reader::Discover(const Thread& thread, ThreadSources& known) {
  std::vector<Offset> fresh;
  Offset offset = thread.newest_record.load(std::memory_order_acquire);
  // One thread's records lie in the order of their making, so the walk must descend.
  while (offset > known.newest_record && At<Record>(offset) != nullptr &&
         (fresh.empty() || offset < fresh.back())) {
    fresh.push_back(offset);
    offset = At<Record>(offset)->previous;
  }
  for (; !fresh.empty(); fresh.pop_back()) {
    known.newest_record = fresh.back();
    if (Source source; Describe(fresh.back(), known, source)) {
      known.positions[fresh.back()] = known.sources.size();
      known.sources.push_back(std::move(source));
    }
  }
}

// Gives a new record its paths and rows. False if it makes no sense.
bool Reader::Describe(Offset offset, const ThreadSources& known, Source& source) {
  const auto find = [&](Offset wanted, Kind kind) -> const Source* {
    const auto entry = known.positions.find(wanted);
    if (entry == known.positions.end()) return nullptr;
    return known.sources[entry->second].kind == kind ? &known.sources[entry->second] : nullptr;
  };
  source.record = At<Record>(offset);
  source.kind = source.record->kind;
  const std::string_view name = NameAt(source.record->name);
  const Source* parent =
      find(source.record->parent, source.kind == Kind::kPeer ? Kind::kCall : Kind::kRegion);
  if (parent != nullptr) source.parent = parent - known.sources.data();

  switch (source.kind) {
    case Kind::kRegion:
      if (At<Region>(offset) == nullptr) return false;
      source.path = Declare(parent == nullptr ? 0 : parent->path, v1::KIND_REGION, name);
      source.rows = {Headline(source.path)};
      return true;
    case Kind::kFunction:
      if (At<Function>(offset) == nullptr) return false;
      source.path = Declare(0, v1::KIND_FUNCTION, name);
      source.is_file = name.starts_with("MPI_File_");
      source.buckets_read.resize(2 * Histogram().buckets.size());
      return true;
    case Kind::kCall: {
      const Call* call = At<Call>(offset);
      const Source* function = call == nullptr ? nullptr : find(call->function, Kind::kFunction);
      if (parent == nullptr || function == nullptr) return false;
      const uint64_t in_region =
          Declare(parent->path, v1::KIND_FUNCTION, NameAt(function->record->name));
      source.path = Declare(function->path, v1::KIND_SITE, name, name, call->module_offset);
      source.is_file = function->is_file;
      source.rows = {Headline(function->path), profile_.Place({in_region}),
                     profile_.Place({source.path})};
      return true;
    }
    case Kind::kPeer:
      if (parent == nullptr || At<Peer>(offset) == nullptr) return false;
      source.rows = {
          profile_.Place({Declare(parent->path, v1::KIND_PEERS, ""), At<Peer>(offset)->rank})};
      return true;
    case Kind::kCommunicator: {
      const Communicator* communicator = At<Communicator>(offset);
      if (communicator == nullptr) return false;
      source.path = Declare(0, v1::KIND_COMMUNICATOR, name, NameAt(communicator->module),
                            communicator->module_offset);
      source.rows = {profile_.Place({source.path, communicator->size})};
      return true;
    }
  }
  return false;
}

// Children come before their parents here, since a region's figures are partly its children's.
void Reader::ReadThread(const Thread& thread, ThreadSources& known, uint64_t now, bool is_main) {
  struct Children {
    Figures calls;
    uint64_t region_time = 0;
  };
  std::vector<Children> children(known.sources.size());
  for (size_t position = known.sources.size(); position-- > 0;) {
    Source& source = known.sources[position];
    if (source.kind == Kind::kFunction) ReadHistograms(source);
    Figures figures = Counters(thread, source, now);
    const bool is_root = source.kind == Kind::kRegion && source.parent == kNone;
    if (is_root && is_main) {
      const uint64_t started_at = reinterpret_cast<const Header*>(base_)->started_at.load();
      figures[kTime] = Nanoseconds(now - std::min(now, started_at));
    }
    if (source.kind == Kind::kCall) figures.Merge(children[position].calls);
    if (source.kind == Kind::kPeer) children[source.parent].calls.Merge(figures);
    if (source.kind == Kind::kRegion) {
      // Counters are read at slightly different moments. The parts must still sum to the whole.
      const Children& inside = children[position];
      figures.Merge(inside.calls);
      figures[kSelfTime] = std::max({figures[kTime] - std::min(figures[kTime], inside.region_time),
                                     figures[kMpiTime] + figures[kIoTime], source.read[kSelfTime]});
      figures[kTime] = figures[kSelfTime] + inside.region_time;
    }
    for (Metric metric : kAllMetrics)
      figures[metric] = std::max(figures[metric], source.read[metric]);
    const Figures change = figures.Since(std::exchange(source.read, figures));
    for (size_t row : source.rows) profile_.At(row).Merge(change);

    if (source.kind == Kind::kCall) {
      children[source.parent].calls.Merge(ShareOfRegion(figures, source.is_file));
      Figures vitals = ShareOfRegion(change, source.is_file);
      vitals[kCalls] = change[kCalls];
      if (!is_main) vitals[kMpiTime] = vitals[kIoTime] = 0;
      vitals_.Merge(vitals);
    } else if (is_root) {
      if (is_main) vitals_[kTime] = std::max(vitals_[kTime], figures[kTime]);
    } else if (source.kind == Kind::kRegion) {
      children[source.parent].region_time += figures[kTime];
    }
  }
}

// A bucket gets its row when it gets its first count.
void Reader::ReadHistograms(Source& source) {
  const auto& function = static_cast<const Function&>(*source.record);
  auto read = source.buckets_read.begin();
  for (const auto& [histogram, kind] :
       {std::pair(&function.sizes, v1::KIND_SIZES), {&function.durations, v1::KIND_DURATIONS}}) {
    uint64_t path = 0;
    for (int bucket = 0; bucket < std::ssize(histogram->buckets); ++bucket, ++read) {
      const uint64_t count = histogram->buckets[bucket].Read();
      if (count <= *read) continue;
      if (path == 0) path = Declare(source.path, kind, "");
      profile_[{path, bucket}][kCalls] += count - std::exchange(*read, count);
    }
  }
}

Figures Reader::Counters(const Thread& thread, const Source& source, uint64_t now) const {
  Figures figures;
  switch (source.kind) {
    case Kind::kRegion: {
      const auto& region = static_cast<const Region&>(*source.record);
      figures[kCalls] = region.calls.Read();
      figures[kTime] = Nanoseconds(region.time.Read(now));
      break;
    }
    case Kind::kFunction:
      break;
    case Kind::kCall: {
      const auto& call = static_cast<const Call&>(*source.record);
      figures[kCalls] = call.calls.Read();
      figures[kTime] = Nanoseconds(TicksOf(call, thread, now));
      figures[kLeadTime] = Nanoseconds(call.lead_ticks.Read());
      figures[source.is_file ? kWrittenBytes : kSentBytes] = call.sent.bytes.Read();
      figures[kSentMessages] = call.sent.messages.Read();
      figures[source.is_file ? kReadBytes : kReceivedBytes] = call.received_bytes.Read();
      figures[kReceivedMessages] = call.received_messages.Read();
      break;
    }
    case Kind::kPeer: {
      const auto& peer = static_cast<const Peer&>(*source.record);
      figures[kSentBytes] = peer.sent.bytes.Read();
      figures[kSentMessages] = peer.sent.messages.Read();
      break;
    }
    case Kind::kCommunicator: {
      const auto& communicator = static_cast<const Communicator&>(*source.record);
      figures[kCalls] = communicator.calls.Read();
      figures[kTime] = Nanoseconds(communicator.ticks.Read());
      break;
    }
  }
  return figures;
}

// With the call that is under way, if this is it.
uint64_t Reader::TicksOf(const Call& call, const Thread& thread, uint64_t now) const {
  const uintptr_t address = reinterpret_cast<const Header*>(base_)->address +
                            (reinterpret_cast<const char*>(&call) - base_);
  const uint64_t ticks = call.ticks.Read();
  if (thread.call != address) return ticks;
  const uint64_t since = thread.since;
  return thread.call == address && since < now ? ticks + (now - since) : ticks;
}

uint64_t Reader::Nanoseconds(uint64_t ticks) const {
  // A thread that moves between cores whose counters differ a little can add a negative time.
  return static_cast<uint64_t>(std::max(static_cast<double>(static_cast<int64_t>(ticks)), 0.0) *
                               nanoseconds_per_tick_);
}

}  // namespace ranktap::segment
