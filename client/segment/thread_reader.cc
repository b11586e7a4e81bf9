#include "client/segment/thread_reader.h"

#include <algorithm>
#include <utility>

namespace ranktap::segment {
namespace {

// Scribbled records could nest epochs without end.
constexpr size_t kMostScopes = 16;

bool IsRegion(Kind kind) { return kind == Kind::kRegion || kind == Kind::kEpoch; }

// Adds a call to what it was made in: a region, an epoch or the rank.
void AddShare(const Counters& call, bool is_file, bool with_time, Figures& into) {
  if (with_time) into[is_file ? kIoTime : kMpiTime] += call[kTime];
  for (Metric metric : kTrafficMetrics) into[metric] += call[metric];
}

}  // namespace

void ThreadReader::Add(Offset offset) {
  const Record& record = *view_.At<Record>(offset);
  Source source{offset, record.kind, Find(record.parent)};
  const Source* parent = source.parent == kNone ? nullptr : &sources_[source.parent];
  const bool is_under_region = parent != nullptr && IsRegion(parent->kind);
  Links links;
  bool is_sound = false;
  if (IsRegion(source.kind)) {
    is_sound = (is_under_region || sources_.empty()) && LinkRegion(parent, source, links);
  } else if (source.kind == Kind::kPeer ? parent != nullptr && parent->kind == Kind::kCall
                                        : is_under_region) {
    is_sound = source.kind == Kind::kCall ? LinkCall(*parent, source, links)
                                          : LinkOther(*parent, source, links);
  }
  if (!is_sound) return;
  auto* bound = source.bounds.begin();
  *bound = static_cast<Position>(links_.size());
  for (const auto* list :
       {&links.paths, &links.open, &links.nodes, &links.rows, &links.epoch_rows}) {
    links_.insert(links_.end(), list->begin(), list->end());
    *++bound = static_cast<Position>(links_.size());
  }
  sources_.push_back(source);
}

ThreadReader::Position ThreadReader::Find(Offset offset) const {
  const auto found = std::ranges::lower_bound(sources_, offset, {}, &Source::offset);
  return found != sources_.end() && found->offset == offset
             ? static_cast<Position>(found - sources_.begin())
             : kNone;
}

ThreadReader::Position ThreadReader::NodeUnder(size_t parent, std::string_view name) {
  return Intern(nodes_[parent].root, static_cast<Position>(parent),
                row_index_.Declare(PathOf(parent), PathKind::kRegion, name));
}

ThreadReader::Position ThreadReader::RootNode(uint64_t scope, std::string_view profiler) {
  const PathKind kind = profiler.empty() ? PathKind::kRegion : PathKind::kProfiler;
  const auto root = static_cast<Position>(roots_.size());
  roots_.push_back({scope, profiler});
  const Position node = Intern(root, kNone, row_index_.Declare(scope, kind, profiler));
  if (nodes_[node].root != root) roots_.pop_back();
  return node;
}

ThreadReader::Position ThreadReader::Intern(Position root, Position parent, uint64_t path) {
  const Position row = row_index_.Place({path}, roots_[root].scope == 0);
  if (row >= nodes_by_row_.size()) nodes_by_row_.resize(row + 1, kNone);
  if (nodes_by_row_[row] == kNone) {
    nodes_by_row_[row] = static_cast<Position>(nodes_.size());
    nodes_.push_back({root, parent, row});
  }
  return nodes_by_row_[row];
}

bool ThreadReader::LinkRegion(const Source* parent, Source& source, Links& links) {
  const Region* region = view_.At<Region>(source.offset);
  if (region == nullptr) return false;
  if (parent == nullptr) {
    source.kind = Kind::kRegion;
    links.paths = {0};
    links.open = links.nodes = {RootNode(0, "")};
    return true;
  }
  links.paths = CopyOf(*parent, kPaths);
  links.open = CopyOf(*parent, kOpen);
  links.epoch_rows = CopyOf(*parent, kEpochRows);
  const std::string_view name = view_.NameAt(region->name);
  if (source.kind == Kind::kEpoch) {
    if (links.paths.size() == kMostScopes) return false;
    links.paths.push_back(row_index_.Declare(links.paths.back(), PathKind::kEpoch, name));
    links.rows = {links.epoch_rows.emplace_back(row_index_.Place({links.paths.back()}))};
    links.nodes = {links.open.emplace_back(RootNode(links.paths.back(), ""))};
    return true;
  }
  std::string_view profiler = view_.ProfilerOf(region->name);
  if (row_index_.sole_profiler && std::exchange(profiler, "") != *row_index_.sole_profiler)
    return true;
  for (uint64_t scope : links.paths) {
    auto open = std::ranges::find_if(links.open, [&](size_t node) {
      const Root& root = roots_[nodes_[node].root];
      return root.scope == scope && root.profiler == profiler;
    });
    if (open == links.open.end()) open = links.open.insert(open, RootNode(scope, profiler));
    links.nodes.push_back(*open = NodeUnder(*open, name));
  }
  return true;
}

bool ThreadReader::LinkCall(const Source& region, Source& source, Links& links) {
  const Call* call = view_.At<Call>(source.offset);
  const Record* function = call == nullptr ? nullptr : view_.At<Record>(call->function);
  if (function == nullptr) return false;
  const std::string_view name = view_.NameAt(function->name);
  const std::string_view module = view_.NameAt(call->name);
  source.is_file = IsFileFunction(name);
  links.nodes = CopyOf(region, kOpen);
  links.epoch_rows = CopyOf(region, kEpochRows);
  if (row_index_.sole_profiler) return true;
  for (uint64_t scope : Linked(region, kPaths)) {
    const uint64_t everywhere = row_index_.Declare(scope, PathKind::kFunction, name);
    links.paths.push_back(
        row_index_.Declare(everywhere, PathKind::kSite, module, module, call->module_offset));
    links.rows.push_back(row_index_.Place({everywhere}, scope == 0));
    const Position site = row_index_.Place({links.paths.back()});
    links.rows.push_back(site);
    if (scope == 0 && !call->is_poll()) row_index_.site_rows.insert(site);
  }
  for (size_t node : links.nodes)
    links.rows.push_back(
        row_index_.Place({row_index_.Declare(PathOf(node), PathKind::kFunction, name)}));
  return true;
}

bool ThreadReader::LinkOther(const Source& parent, const Source& source, Links& links) {
  const Offset offset = source.offset;
  const std::string_view name = view_.NameAt(view_.At<Record>(offset)->name);
  if (source.kind == Kind::kGauges) {
    for (size_t node : Linked(parent, kNodes)) links.rows.push_back(nodes_[node].row);
    return view_.At<Gauges>(offset) != nullptr;
  }
  if (const Peer* peer = view_.At<Peer>(offset); source.kind == Kind::kPeer && peer != nullptr) {
    for (uint64_t site : Linked(parent, kPaths))
      links.rows.push_back(
          row_index_.Place({row_index_.Declare(site, PathKind::kPeers, ""), peer->rank}));
    return true;
  }
  if (row_index_.sole_profiler) return false;
  if (source.kind == Kind::kFunction && view_.At<Function>(offset) != nullptr) {
    for (uint64_t scope : Linked(parent, kPaths))
      links.paths.push_back(row_index_.Declare(scope, PathKind::kFunction, name));
    return true;
  }
  const auto* communicator = view_.At<Communicator>(offset);
  if (source.kind != Kind::kCommunicator || communicator == nullptr) return false;
  for (uint64_t scope : Linked(parent, kPaths)) {
    const uint64_t path =
        row_index_.Declare(scope, PathKind::kCommunicator, name, view_.NameAt(communicator->module),
                           communicator->module_offset);
    links.rows.push_back(row_index_.Place({path, communicator->size}));
  }
  return true;
}

void ThreadReader::Read(uint64_t now, bool is_main, Figures& vitals) {
  is_main_ = is_main;
  for (Source& source : sources_) {
    if (source.kind == Kind::kFunction) ReadHistograms(source);
    source.counters.AdvanceTo(CountersOf(source, now));
    if (const Source* call = CallOf(source)) {
      AddShare(source.counters, call->is_file, is_main, vitals);
      vitals[kCalls] += source.counters[kCalls];
    }
  }
  SettleSelfTimes();
}

Counters ThreadReader::CountersOf(const Source& source, uint64_t now) const {
  const Offset offset = source.offset;
  if (source.kind == Kind::kCall)
    return view_.Read(*view_.At<Call>(offset), thread_, source.is_file, now);
  if (source.kind == Kind::kPeer) return View::Read(*view_.At<Peer>(offset));
  if (source.kind == Kind::kGauges) return View::Read(*view_.At<Gauges>(offset));
  if (source.kind == Kind::kCommunicator) return view_.Read(*view_.At<Communicator>(offset));
  if (!IsRegion(source.kind)) return {};
  const Region& region = *view_.At<Region>(offset);
  if (source.kind == Kind::kRegion && source.parent != kNone)
    return view_.Read(region, row_index_.sole_profiler ? region.since_reset : region.ever, now);
  // The run and its epochs last as long as the main thread is in them.
  if (!is_main_) return view_.Timed(0, 0);
  const uint64_t since_start = now - std::min(now, view_.header().started_at.load());
  return view_.Timed(region.calls.Read(),
                     source.parent == kNone ? since_start : region.time.Read(now));
}

void ThreadReader::ReadHistograms(const Source& function) {
  const Function& record = *view_.At<Function>(function.offset);
  int number = 0;
  for (const auto& [histogram, kind] :
       {std::pair(&record.sizes, PathKind::kSizes), {&record.durations, PathKind::kDurations}}) {
    for (int index = 0; index < std::ssize(histogram->buckets); ++index, ++number) {
      const uint64_t count = histogram->buckets[index].Read();
      if (count == 0) continue;
      Bucket& bucket = buckets_[{function.offset, number}];
      if (std::exchange(bucket.count, std::max(bucket.count, count)) != 0) continue;
      for (uint64_t path : Linked(function, kPaths))
        bucket.rows.push_back(row_index_.Place({row_index_.Declare(path, kind, ""), index}));
    }
  }
}

// The parts must sum to the whole, though they were not read at one instant.
void ThreadReader::SettleSelfTimes() {
  struct Times {
    uint64_t whole, in_calls, in_children;
  };
  std::vector<Times> times(nodes_.size());
  for (const Source& source : sources_) {
    for (size_t node : Linked(source, kNodes))
      (source.kind == Kind::kCall ? times[node].in_calls : times[node].whole) +=
          source.counters[kTime];
  }
  for (size_t position = nodes_.size(); position-- > 0;) {
    Node& node = nodes_[position];
    const auto [whole, in_calls, in_children] = times[position];
    node.self_time = std::max({whole - std::min(whole, in_children), in_calls, node.self_time});
    if (node.parent != kNone) times[node.parent].in_children += node.self_time + in_children;
  }
}

const ThreadReader::Source* ThreadReader::CallOf(const Source& source) const {
  if (source.kind == Kind::kPeer) return &sources_[source.parent];
  return source.kind == Kind::kCall ? &source : nullptr;
}

void ThreadReader::AddTo(std::span<Figures> rows) const {
  for (const Source& source : sources_) {
    const Source* call = CallOf(source);
    if (call != nullptr) AddCallTo(rows, *call, source.counters);
    if (call == &source) continue;
    for (size_t row : Linked(source, kRows)) source.counters.AddTo(rows[row]);
    if (source.kind != Kind::kRegion) continue;
    for (size_t node : Linked(source, kNodes)) {
      Figures& figures = rows[nodes_[node].row];
      source.counters.AddTo(figures);
      figures[kTime] -= source.counters[kTime];  // The settled time follows.
    }
  }
  std::vector<uint64_t> times(nodes_.size());
  for (size_t position = nodes_.size(); position-- > 0;) {
    const Node& node = nodes_[position];
    rows[node.row][kSelfTime] += node.self_time;
    rows[node.row][kTime] += times[position] += node.self_time;
    if (node.parent != kNone) times[node.parent] += times[position];
  }
  for (const auto& [key, bucket] : buckets_) {
    for (size_t row : bucket.rows) rows[row][kCalls] += bucket.count;
  }
}

void ThreadReader::AddCallTo(std::span<Figures> rows, const Source& call,
                             const Counters& counters) const {
  for (size_t row : Linked(call, kRows)) counters.AddTo(rows[row]);
  for (size_t node : Linked(call, kNodes))
    AddShare(counters, call.is_file, true, rows[nodes_[node].row]);
  for (size_t row : Linked(call, kEpochRows)) AddShare(counters, call.is_file, is_main_, rows[row]);
}

}  // namespace ranktap::segment
