#include "client/segment/thread_reader.h"

#include <algorithm>
#include <utility>

namespace ranktap::segment {
namespace {

// Scribbled records could nest epochs without end.
constexpr size_t kMostScopes = 16;

// What a call adds to the region that it was made in.
Figures ShareOfRegion(const Figures& call, bool is_file) {
  Figures share;
  share[is_file ? kIoTime : kMpiTime] = call[kTime];
  for (Metric metric : kTrafficMetrics) share[metric] = call[metric];
  return share;
}

// Counters are read at slightly different moments, and none may seem to go back.
Figures Advance(Figures& read, Figures now) {
  for (Metric metric : kAllMetrics) {
    if (kMetrics[metric].rule == Rule::kSum) now[metric] = std::max(now[metric], read[metric]);
  }
  return now.Since(std::exchange(read, now));
}

bool IsRegion(Kind kind) { return kind == Kind::kRegion || kind == Kind::kEpoch; }

}  // namespace

void ThreadReader::Add(Offset offset) {
  const Record& record = *view_.At<Record>(offset);
  Source source{offset, record.kind, Find(record.parent)};
  const Source* parent = source.parent == kNone ? nullptr : &sources_[source.parent];
  const bool is_under_region = parent != nullptr && IsRegion(parent->kind);
  bool is_sound = false;
  if (IsRegion(source.kind)) {
    is_sound = (is_under_region || sources_.empty()) && AddRegion(parent, source);
  } else if (source.kind == Kind::kPeer ? parent != nullptr && parent->kind == Kind::kCall
                                        : is_under_region) {
    is_sound = source.kind == Kind::kCall ? AddCall(*parent, source) : AddOther(*parent, source);
  }
  if (!is_sound) return;
  source_positions_[offset] = sources_.size();
  sources_.push_back(std::move(source));
}

size_t ThreadReader::Find(Offset offset) const {
  const auto entry = source_positions_.find(offset);
  return entry == source_positions_.end() ? kNone : entry->second;
}

size_t ThreadReader::NodeUnder(size_t parent, std::string_view name) {
  const Node& above = nodes_[parent];
  return Intern(
      {above.scope, above.profiler, sheet_.Declare(above.path, PathKind::kRegion, name), parent});
}

size_t ThreadReader::RootNode(uint64_t scope, std::string_view profiler) {
  const PathKind kind = profiler.empty() ? PathKind::kRegion : PathKind::kProfiler;
  return Intern({scope, profiler, sheet_.Declare(scope, kind, profiler), kNone});
}

size_t ThreadReader::Intern(Node node) {
  const auto [entry, is_new] = node_positions_.try_emplace(node.path, nodes_.size());
  if (is_new) nodes_.emplace_back(node).row = sheet_.Place({node.path}, node.scope == 0);
  return entry->second;
}

bool ThreadReader::AddRegion(const Source* parent, Source& source) {
  const Region* region = view_.At<Region>(source.offset);
  if (region == nullptr) return false;
  if (parent == nullptr) {
    source.kind = Kind::kRegion;
    source.paths = {0};
    source.open = source.nodes = {RootNode(0, "")};
    return true;
  }
  source.paths = parent->paths;
  source.open = parent->open;
  source.epoch_rows = parent->epoch_rows;
  const std::string_view name = view_.NameAt(region->name);
  if (source.kind == Kind::kEpoch) {
    if (source.paths.size() == kMostScopes) return false;
    source.paths.push_back(sheet_.Declare(source.paths.back(), PathKind::kEpoch, name));
    source.epoch_rows.push_back(sheet_.Place({source.paths.back()}));
    source.nodes = {source.open.emplace_back(RootNode(source.paths.back(), ""))};
    return true;
  }
  std::string_view profiler = view_.ProfilerOf(region->name);
  if (sheet_.sole_profiler && std::exchange(profiler, "") != *sheet_.sole_profiler) return true;
  for (uint64_t scope : source.paths) {
    auto open = std::ranges::find_if(source.open, [&](size_t node) {
      return nodes_[node].scope == scope && nodes_[node].profiler == profiler;
    });
    if (open == source.open.end()) open = source.open.insert(open, RootNode(scope, profiler));
    source.nodes.push_back(*open = NodeUnder(*open, name));
  }
  return true;
}

bool ThreadReader::AddCall(const Source& region, Source& source) {
  const Call* call = view_.At<Call>(source.offset);
  const Record* function = call == nullptr ? nullptr : view_.At<Record>(call->function);
  if (function == nullptr) return false;
  const std::string_view name = view_.NameAt(function->name);
  const std::string_view module = view_.NameAt(call->name);
  source.is_file = name.starts_with("MPI_File_");
  source.nodes = region.open;
  source.epoch_rows = region.epoch_rows;
  if (sheet_.sole_profiler) return true;
  for (uint64_t scope : region.paths) {
    const uint64_t everywhere = sheet_.Declare(scope, PathKind::kFunction, name);
    source.paths.push_back(
        sheet_.Declare(everywhere, PathKind::kSite, module, module, call->module_offset));
    source.rows.push_back(sheet_.Place({everywhere}, scope == 0));
    source.rows.push_back(sheet_.Place({source.paths.back()}));
    if (scope == 0 && !call->is_poll()) sheet_.site_rows.insert(source.rows.back());
  }
  for (size_t node : region.open)
    source.rows.push_back(
        sheet_.Place({sheet_.Declare(nodes_[node].path, PathKind::kFunction, name)}));
  return true;
}

bool ThreadReader::AddOther(const Source& parent, Source& source) {
  const Offset offset = source.offset;
  const std::string_view name = view_.NameAt(view_.At<Record>(offset)->name);
  if (source.kind == Kind::kGauges) {
    source.nodes = parent.nodes;
    return view_.At<Gauges>(offset) != nullptr;
  }
  if (const Peer* peer = view_.At<Peer>(offset); source.kind == Kind::kPeer && peer != nullptr) {
    for (uint64_t site : parent.paths)
      source.rows.push_back(sheet_.Place({sheet_.Declare(site, PathKind::kPeers, ""), peer->rank}));
    return true;
  }
  if (sheet_.sole_profiler) return false;
  if (source.kind == Kind::kFunction && view_.At<Function>(offset) != nullptr) {
    for (uint64_t scope : parent.paths)
      source.paths.push_back(sheet_.Declare(scope, PathKind::kFunction, name));
    source.buckets_read.resize(2 * Histogram().buckets.size());
    return true;
  }
  const auto* communicator = view_.At<Communicator>(offset);
  if (source.kind != Kind::kCommunicator || communicator == nullptr) return false;
  for (uint64_t scope : parent.paths) {
    const uint64_t path =
        sheet_.Declare(scope, PathKind::kCommunicator, name, view_.NameAt(communicator->module),
                       communicator->module_offset);
    source.rows.push_back(sheet_.Place({path, communicator->size}));
  }
  return true;
}

void ThreadReader::Read(uint64_t now, bool is_main) {
  for (Source& source : sources_) {
    if (source.kind == Kind::kFunction) ReadHistograms(source);
    const Figures counters = Counters(source, now, is_main);
    if (counters == source.read) continue;
    const Figures change = Advance(source.read, counters);
    Spread(source, change, is_main);
    // A call's own counters leave out what its peers hold.
    if (source.kind == Kind::kPeer) Spread(sources_[source.parent], change, is_main);
  }
  SettleNodes();
}

Figures ThreadReader::Counters(const Source& source, uint64_t now, bool is_main) const {
  const Offset offset = source.offset;
  if (source.kind == Kind::kCall)
    return view_.Read(*view_.At<Call>(offset), thread_, source.is_file, now);
  if (source.kind == Kind::kPeer) return View::Read(*view_.At<Peer>(offset));
  if (source.kind == Kind::kGauges) return View::Read(*view_.At<Gauges>(offset));
  if (source.kind == Kind::kCommunicator) return view_.Read(*view_.At<Communicator>(offset));
  if (!IsRegion(source.kind)) return {};
  const Region& region = *view_.At<Region>(offset);
  if (source.kind == Kind::kRegion && source.parent != kNone)
    return view_.Read(region, sheet_.sole_profiler ? region.since_reset : region.ever, now);
  // The run and its epochs last as long as the main thread is in them.
  Figures figures;
  if (!is_main) return figures;
  const uint64_t since_start = now - std::min(now, view_.header().started_at.load());
  figures[kCalls] = region.calls.Read();
  figures[kTime] = view_.Nanoseconds(source.parent == kNone ? since_start : region.time.Read(now));
  return figures;
}

void ThreadReader::Spread(const Source& source, const Figures& change, bool is_main) {
  for (size_t row : source.rows) sheet_.profile.At(row).Merge(change);
  Figures share = source.kind == Kind::kCall ? ShareOfRegion(change, source.is_file) : change;
  if (source.kind == Kind::kEpoch) {
    sheet_.profile.At(source.epoch_rows.back()).Merge(change);
    share[kCalls] = 0;
  }
  for (size_t node : source.nodes) nodes_[node].fed.Merge(share);

  if (source.kind != Kind::kCall) return;
  if (!is_main) share[kMpiTime] = share[kIoTime] = 0;
  for (size_t row : source.epoch_rows) sheet_.profile.At(row).Merge(share);
  share[kCalls] = change[kCalls];
  sheet_.vitals.Merge(share);
}

// Children come before their parents here, and the parts must sum to the whole.
void ThreadReader::SettleNodes() {
  std::vector<uint64_t> times_inside(nodes_.size());
  for (size_t position = nodes_.size(); position-- > 0;) {
    Node& node = nodes_[position];
    const uint64_t inside = times_inside[position];
    Figures figures = node.fed;
    figures[kSelfTime] = std::max({figures[kTime] - std::min(figures[kTime], inside),
                                   figures[kMpiTime] + figures[kIoTime], node.given[kSelfTime]});
    figures[kTime] = figures[kSelfTime] + inside;
    if (node.parent != kNone) times_inside[node.parent] += figures[kTime];
    if (figures != node.given) sheet_.profile.At(node.row).Merge(Advance(node.given, figures));
  }
}

// A bucket gets its row when it gets its first count.
void ThreadReader::ReadHistograms(Source& source) {
  const Function& function = *view_.At<Function>(source.offset);
  auto read = source.buckets_read.begin();
  for (const auto& [histogram, kind] : {std::pair(&function.sizes, PathKind::kSizes),
                                        {&function.durations, PathKind::kDurations}}) {
    for (int bucket = 0; bucket < std::ssize(histogram->buckets); ++bucket, ++read) {
      const uint64_t count = histogram->buckets[bucket].Read();
      if (count <= *read) continue;
      for (uint64_t path : source.paths) {
        if (*read == 0) sheet_.Declare(path, kind, "");
        sheet_.profile[{PathId(path, kind, ""), bucket}][kCalls] += count - *read;
      }
      *read = count;
    }
  }
}

}  // namespace ranktap::segment
