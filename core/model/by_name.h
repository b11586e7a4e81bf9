// The flat view: sums over all the regions of one name, wherever they are in the tree. The region
// API's summaries and the collector's queries use it.

#pragma once

#include "core/model/path.h"
#include "core/model/table.h"

namespace ranktap {

// What a region adds to a sum over its name. Inside another of the same name, its time and gauges
// are in that one's already.
Figures ShareOfName(Figures region, bool is_inside_namesake);

// The row by name that a region adds to. `region` is not a root, and `path_of` gives any id's Path.
struct NameOfRegion {
  static NameOfRegion Of(const Path& region, auto path_of) {
    NameOfRegion found = {{region.parent, PathKind::kName, region.name}};
    for (;;) {
      const Path& above = path_of(found.name.parent);
      if (above.kind != PathKind::kRegion || above.is_root()) return found;
      found.is_inside_namesake |= above.name == region.name;
      found.name.parent = above.parent;
    }
  }

  Path name;
  bool is_inside_namesake = false;
};

// Adds to one rank's profile a row of PathKind::kName for each name under each root, and their
// paths. It must come before the merge over ranks, since the extremes of a sum are not its parts'.
void AddRowsByName(Profile& profile, Paths& paths);

}  // namespace ranktap
