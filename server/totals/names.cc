#include "server/totals/names.h"

#include "core/model/by_name.h"
#include "core/wire/codec.h"

namespace ranktap::totals {
namespace {

std::optional<NameOfRegion> NameOf(uint64_t id, const store::Paths& paths) {
  const v1::Path& path = store::PathOf(paths, id);
  if (path.kind() != v1::KIND_REGION || path.name().empty()) return std::nullopt;
  return NameOfRegion::Of(Decode(path),
                          [&](uint64_t above) { return Decode(store::PathOf(paths, above)); });
}

}  // namespace

void AddPathsOfNames(store::Paths& paths) {
  store::Paths added;
  for (const auto& [id, path] : paths) {
    if (const auto found = NameOf(id, paths))
      added.try_emplace(found->name.id(), Encode(found->name));
  }
  paths.merge(added);
}

RowsByName::Target RowsByName::TargetOf(uint64_t id, const store::Paths& paths) {
  const auto [target, is_new] = targets_.try_emplace(id);
  if (const auto found = is_new ? NameOf(id, paths) : std::nullopt) {
    const auto [place, is_first] = places_.try_emplace(found->name.id(), names_.size());
    if (is_first) names_.push_back(place->first);
    target->second = {place->second, found->is_inside_namesake};
  }
  return target->second;
}

v1::Table RowsByName::Of(const v1::Table& rows, const store::Paths& paths) {
  v1::Table named;
  std::vector<Target> targets;  // With places in `named`.
  std::vector<int> own_places;
  for (uint64_t id : rows.paths()) {
    Target& target = targets.emplace_back(TargetOf(id, paths));
    if (target.place < 0) continue;
    own_places.resize(names_.size(), -1);
    if (own_places[target.place] < 0) {
      own_places[target.place] = named.paths_size();
      named.add_paths(names_[target.place]);
    }
    target.place = own_places[target.place];
  }
  for (const v1::Table::Column& column : rows.columns()) {
    const std::optional<Metric> metric = DeclareMetric(column.metric());
    if (!metric || column.total().empty()) continue;
    const bool counts_inside = ShareOfName({{*metric, 1}}, true)[*metric] != 0;
    v1::Table::Column& sums = *named.add_columns();
    sums.set_metric(column.metric());
    sums.mutable_total()->Resize(named.paths_size(), 0);
    uint64_t* sum = sums.mutable_total()->mutable_data();
    for (const uint64_t* value = column.total().data(); const auto& [place, is_inside] : targets) {
      if (place >= 0 && (counts_inside || !is_inside))
        sum[place] = Combine(*metric, sum[place], *value);
      ++value;
    }
  }
  return named;
}

}  // namespace ranktap::totals
