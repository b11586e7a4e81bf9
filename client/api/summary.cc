#include "client/api/summary.h"

#include <cstring>
#include <utility>

#include "client/segment/caveats.h"
#include "core/model/by_name.h"
#include "core/text/text_table.h"

namespace ranktap::api {
namespace {

uint64_t Follow(uint64_t from, PathKind kind, std::string_view path) {
  std::string name;
  for (size_t at = 0; at <= path.size(); ++at) {
    if (at < path.size() && path[at] != '/') {
      name += path[path[at] == '\\' && at + 1 < path.size() ? ++at : at];
    } else if (!name.empty()) {
      from = PathId(from, kind, std::exchange(name, {}));
    }
  }
  return from;
}

template <class T>
void Put(const T& value, std::string& packed) {
  packed.append(reinterpret_cast<const char*>(&value), sizeof value);
}

template <class T>
T Take(std::string_view& packed) {
  T value{};
  packed.remove_prefix(packed.copy(reinterpret_cast<char*>(&value), sizeof value));
  return value;
}

}  // namespace

Regions Regions::Since(const Profile& baseline) const {
  Regions change = {{}, paths, caveats, misuses};
  for (const auto& [key, figures] : rows.rows()) {
    Figures earlier;
    // Own time is a difference of counters that are read at different moments, so it can go back.
    if (const Figures* before = baseline.Find(key)) {
      for (const auto& [metric, word] : before->cells())
        earlier.Set(metric, RuleOf(metric) == Rule::kSum ? std::min(word, figures[metric]) : word);
    }
    const Figures since = figures.Since(earlier);
    if (since[kTime] != 0 || since[kEndedCalls] != 0 ||
        paths.at(key.path).kind != PathKind::kRegion || paths.at(key.path).is_root() ||
        baseline.Find(key) == nullptr)
      change.rows[key] = since;
  }
  return change;
}

void Regions::Merge(const Regions& other) {
  rows.Merge(other.rows);
  paths.insert(other.paths.begin(), other.paths.end());
}

RegionSummary::RegionSummary(std::string title, Regions regions, int rank)
    : title_(std::move(title)),
      paths_(std::move(regions.paths)),
      caveats_(regions.caveats),
      misuses_(regions.misuses) {
  AddRowsByName(regions.rows, paths_);
  for (const auto& [key, figures] : regions.rows.rows()) rows_[key] = Spreads::Of(rank, figures);
}

std::string RegionSummary::Pack() const {
  std::string packed;
  Put(ranks_, packed);
  Put(caveats_, packed);
  Put(misuses_, packed);
  for (const auto& [key, spreads] : rows_.rows()) {
    const Path& path = paths_.at(key.path);
    Put(path.parent, packed);
    Put(path.kind, packed);
    Put(path.name.size(), packed);
    packed += path.name;
    Put(spreads.ranks, packed);
    Put(spreads.lowest_rank, packed);
    Put(spreads.cells().size(), packed);
    for (const auto& [metric, spread] : spreads.cells()) {
      Put(metric, packed);
      Put(spread, packed);
    }
  }
  return packed;
}

void RegionSummary::Merge(std::string_view packed) {
  ranks_ += Take<int>(packed);
  caveats_ |= Take<uint32_t>(packed);
  misuses_ += Take<uint64_t>(packed);
  while (!packed.empty()) {
    Path path = {Take<uint64_t>(packed), Take<PathKind>(packed)};
    const auto size = Take<size_t>(packed);
    path.name = packed.substr(0, size);
    packed.remove_prefix(path.name.size());
    Spreads spreads;
    spreads.ranks = Take<uint64_t>(packed);
    spreads.lowest_rank = Take<int32_t>(packed);
    for (auto left = Take<size_t>(packed); left > 0 && !packed.empty(); --left) {
      const auto metric = Take<Metric>(packed);
      spreads.Set(metric, Take<Spread>(packed));
    }
    rows_[{path.id()}].Merge(spreads);
    paths_.try_emplace(path.id(), path);
  }
}

void RegionSummary::Replace(std::string_view packed) {
  rows_ = {};
  ranks_ = 0;
  misuses_ = 0;
  Merge(packed);
}

std::optional<RegionSummary> RegionSummary::InEpoch(std::string_view path) const {
  const uint64_t epoch = Follow(epoch_, PathKind::kEpoch, path);
  if (rows_.Find({RootId(epoch)}) == nullptr) return std::nullopt;
  RegionSummary part = *this;
  part.epoch_ = epoch;
  part.title_.append(" in ").append(path);
  return part;
}

const Spreads* RegionSummary::Find(std::string_view path) const {
  return rows_.Find({Follow(RootId(epoch_), PathKind::kRegion, path)});
}

Spreads RegionSummary::SumOf(std::string_view name, std::string_view path) const {
  const uint64_t top = Follow(RootId(epoch_), PathKind::kRegion, path);
  Figures sum;
  uint64_t ranks = 0;
  for (const auto& [key, spreads] : rows_.rows()) {
    const Path& region = paths_.at(key.path);
    if (region.kind != PathKind::kRegion || region.name != name) continue;
    bool is_inside_namesake = false;
    auto above = paths_.find(region.parent);
    for (; above != paths_.end() && above->first != top && !above->second.is_root();
         above = paths_.find(above->second.parent))
      is_inside_namesake |= above->second.name == name;
    if (above == paths_.end() || above->first != top) continue;
    sum.Merge(ShareOfName(spreads.Totals(), is_inside_namesake));
    ranks = std::max(ranks, spreads.ranks);
  }
  Spreads spreads = Spreads::Of(0, sum);
  spreads.ranks = ranks;
  return spreads;
}

std::string RegionSummary::Report(const RegionView& view) const {
  const std::string title = ValidUtf8(title_) + " on " + Plural(ranks_, "rank");
  Paths legible = paths_;
  for (auto& [id, path] : legible) path.name = ValidUtf8(path.name);
  std::string text = RenderRegions({rows_, legible, RootId(epoch_), ranks_}, title, view);
  if (text.empty()) text = Wrap("", title + ": none");
  for (const std::string& notice : segment::NoticesOf(caveats_, misuses_))
    text += Wrap("Note: ", notice);
  return text;
}

}  // namespace ranktap::api
