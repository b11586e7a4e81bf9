// Rows by name, the flat view of regions, straight from encoded tables. See core/model/by_name.h.
// Their paths are not stored, since they follow from the regions'.

#pragma once

#include <vector>

#include "server/store/snapshots.h"

namespace ranktap::totals {

void AddPathsOfNames(store::Paths& paths);

class RowsByName {
 public:
  // Of one rank's rows.
  v1::Table Of(const v1::Table& rows, const store::Paths& paths);

 private:
  struct Target {
    int place = -1;  // In `names_`; none for what is no region.
    bool is_inside_namesake = false;
  };

  Target TargetOf(uint64_t id, const store::Paths& paths);

  absl::flat_hash_map<uint64_t, Target> targets_;
  absl::flat_hash_map<uint64_t, int> places_;
  std::vector<uint64_t> names_;
};

}  // namespace ranktap::totals
