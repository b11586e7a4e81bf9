#include "client/segment/record_routes.h"

#include <algorithm>
#include <utility>

#include "core/model/hash.h"

namespace ranktap::segment {
namespace {

// Scribbled records could nest epochs without end.
constexpr size_t kMostScopes = 16;

uint64_t HashOf(const Identity& record) {
  uint64_t hash = Mix(static_cast<uint64_t>(record.kind), record.is_poll ? 1 : 0);
  for (std::string_view text : {record.name, record.profiler, record.module})
    hash = Mix(hash, Hash(text));
  return Mix(Mix(hash, record.module_offset), record.index);
}

// As View::Read() gives them.
std::span<const Metric> MetricsOf(const RecordRoutes::Route& route) {
  if (route.kind == Kind::kRegion && route.parent != kNowhere) return kRegionMetrics;
  if (route.is_file) return kFileCallMetrics;
  if (route.kind == Kind::kCall) return kMessageCallMetrics;
  if (route.kind == Kind::kPeer) return kPeerMetrics;
  if (route.kind == Kind::kTarget) return kTargetMetrics;
  if (route.kind == Kind::kGauges) return kGaugeMetrics;
  if (route.kind == Kind::kFunction) return {};
  return kTimedMetrics;
}

}  // namespace

Position RecordRoutes::Find(Position parent, const Identity& record) {
  if (!Fits(parent, record.kind)) return kNowhere;
  const Key key = {HashOf(record), parent};
  const size_t known = table_.rows().size();
  const auto position = static_cast<Position>(table_.Place(key));
  if (position < known) return position;

  Route& route = table_.At(position) = {record.kind, parent};
  Lists lists;
  if (parent == kNowhere) {
    route.kind = Kind::kRegion;
    lists[kPaths] = {0};
    lists[kOpenRegions] = lists[kRegions] = {PlaceRoot(0, "", lists)};
  } else if (record.kind == Kind::kRegion) {
    RouteRegion((*this)[parent], record, lists);
  } else if (record.kind == Kind::kEpoch) {
    RouteEpoch((*this)[parent], record, lists);
  } else if (record.kind == Kind::kCall) {
    route.is_file = IsFileFunction(record.name);
    RouteCall((*this)[parent], record, lists);
  } else {
    RouteOther((*this)[parent], record, lists);
  }
  route.metrics = MetricsOf(route);
  route.bounds[0] = static_cast<Position>(lists_.size());
  for (int list = 0; list < kListCount; ++list) {
    lists_.insert(lists_.end(), lists[list].begin(), lists[list].end());
    route.bounds[list + 1] = static_cast<Position>(lists_.size());
  }
  return position;
}

bool RecordRoutes::Fits(Position parent, Kind kind) const {
  const auto is_region = [](Kind each) { return each == Kind::kRegion || each == Kind::kEpoch; };
  if (parent == kNowhere) return is_region(kind);
  const Route& above = (*this)[parent];
  if (kind == Kind::kPeer || kind == Kind::kTarget) return above.kind == Kind::kCall;
  if (kind == Kind::kEpoch && ListOf(above, kPaths).size() == kMostScopes) return false;
  if (sole_profiler_ && (kind == Kind::kFunction || kind == Kind::kCommunicator)) return false;
  return is_region(above.kind);
}

void RecordRoutes::Inherit(const Route& parent, List from, std::vector<uint64_t>& into) const {
  into.assign(ListOf(parent, from).begin(), ListOf(parent, from).end());
}

void RecordRoutes::RouteRegion(const Route& parent, const Identity& region, Lists& lists) {
  for (List list : {kPaths, kOpenRegions, kEpochRows}) Inherit(parent, list, lists[list]);
  std::string_view profiler = region.profiler;
  if (sole_profiler_ && std::exchange(profiler, "") != *sole_profiler_) return;
  std::vector<uint64_t>& open = lists[kOpenRegions];
  for (uint64_t scope : lists[kPaths]) {
    auto innermost = std::ranges::find_if(open, [&](Position row) {
      const Tree& tree = trees_[index_[row].cells.tree];
      return tree.scope == scope && tree.profiler == profiler;
    });
    if (innermost == open.end())
      innermost = open.insert(innermost, PlaceRoot(scope, profiler, lists));
    *innermost = PlaceUnder(*innermost, region.name, lists);
    lists[kRegions].push_back(*innermost);
  }
}

void RecordRoutes::RouteEpoch(const Route& parent, const Identity& epoch, Lists& lists) {
  for (List list : {kPaths, kOpenRegions, kEpochRows}) Inherit(parent, list, lists[list]);
  const uint64_t scope = index_.Declare(lists[kPaths].back(), PathKind::kEpoch, epoch.name);
  lists[kPaths].push_back(scope);
  lists[kRows] = {lists[kEpochRows].emplace_back(Place({scope}, {}, lists))};
  lists[kRegions] = {lists[kOpenRegions].emplace_back(PlaceRoot(scope, "", lists))};
}

void RecordRoutes::RouteCall(const Route& region, const Identity& call, Lists& lists) {
  Inherit(region, kOpenRegions, lists[kRegions]);
  Inherit(region, kEpochRows, lists[kEpochRows]);
  if (sole_profiler_) return;
  const auto script_line = static_cast<uint32_t>(
      FileOfSite(call.module) == call.module ? 0 : Mix(Hash(call.module), call.module_offset));
  for (uint64_t scope : ListOf(region, kPaths)) {
    const uint64_t everywhere = index_.Declare(scope, PathKind::kFunction, call.name);
    const uint64_t site = index_.Declare(everywhere, PathKind::kSite, FileOfSite(call.module),
                                         call.module, call.module_offset);
    lists[kPaths].push_back(site);
    lists[kRows].push_back(Place({everywhere}, {.is_headline = scope == 0}, lists));
    lists[kRows].push_back(
        Place({site}, {.is_site = scope == 0 && !call.is_poll, .script_line = script_line}, lists));
  }
  for (Position row : lists[kRegions]) {
    const uint64_t inside = index_.Declare(index_[row].key.path, PathKind::kFunction, call.name);
    lists[kRows].push_back(Place({inside}, {}, lists));
  }
}

void RecordRoutes::RouteOther(const Route& parent, const Identity& record, Lists& lists) {
  if (record.kind == Kind::kGauges) return Inherit(parent, kRegions, lists[kRows]);
  for (uint64_t above : ListOf(parent, kPaths)) {
    if (record.kind == Kind::kFunction) {
      lists[kPaths].push_back(index_.Declare(above, PathKind::kFunction, record.name));
      continue;
    }
    const PathKind kind = record.kind == Kind::kPeer     ? PathKind::kPeers
                          : record.kind == Kind::kTarget ? PathKind::kTargets
                                                         : PathKind::kCommunicator;
    const uint64_t path =
        index_.Declare(above, kind, record.name, record.module, record.module_offset);
    lists[kRows].push_back(Place({path, record.index}, {}, lists));
  }
}

Position RecordRoutes::Place(Key key, RowFacts facts, Lists& lists) {
  const Position row = index_.Place(key, facts);
  lists[kNewRows].push_back(row);
  return row;
}

Position RecordRoutes::PlaceRoot(uint64_t scope, std::string_view profiler, Lists& lists) {
  const PathKind kind = profiler.empty() ? PathKind::kRegion : PathKind::kProfiler;
  const auto tree = static_cast<Position>(trees_.size());
  const Position row = Place({index_.Declare(scope, kind, profiler)},
                             {.is_headline = scope == 0, .tree = tree}, lists);
  if (index_[row].cells.tree == tree) trees_.push_back({scope, std::string(profiler)});
  return row;
}

Position RecordRoutes::PlaceUnder(Position parent, std::string_view name, Lists& lists) {
  RowFacts facts = index_[parent].cells;
  facts.parent = parent;
  return Place({index_.Declare(index_[parent].key.path, PathKind::kRegion, name)}, facts, lists);
}

}  // namespace ranktap::segment
