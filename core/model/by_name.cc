#include "core/model/by_name.h"

namespace ranktap {

Figures ShareOfName(Figures region, bool is_inside_namesake) {
  if (!is_inside_namesake) return region;
  region.Set(kTime, 0);
  for (Metric metric : kGaugeMetrics) region.Set(metric, 0);
  return region;
}

void AddRowsByName(Profile& profile, Paths& paths) {
  Profile names;
  for (const auto& [key, figures] : profile.rows()) {
    const Path& region = paths[key.path];
    if (region.kind != PathKind::kRegion || region.is_root()) continue;
    const auto [name, is_inside_namesake] =
        NameOfRegion::Of(region, [&](uint64_t id) -> const Path& { return paths[id]; });
    paths.try_emplace(name.id(), name);
    names[{name.id()}].Merge(ShareOfName(figures, is_inside_namesake));
  }
  profile.Merge(names);
}

}  // namespace ranktap
