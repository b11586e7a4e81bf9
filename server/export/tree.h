// Walks each rank's regions and MPI calls as a call tree. The Caliper and folded-stack exports use
// it.
#pragma once

#include <algorithm>
#include <array>

#include "server/diagnose/efficiency.h"
#include "server/export/source.h"

namespace ranktap::exporting {

// The tree's own times add up to the whole. It has the default profiler's regions, with the MPI
// functions that each calls as leaves.
inline constexpr std::array kTreeKinds = {v1::KIND_REGION, v1::KIND_FUNCTION};

inline bool IsInTree(const Label& label) {
  return label.is_plain() && (label.path.kind() == v1::KIND_REGION ||
                              (label.path.kind() == v1::KIND_FUNCTION && !label.is_top()));
}

inline uint64_t OwnTimeIn(const Label& label, const Figures& figures) {
  return label.path.kind() == v1::KIND_FUNCTION ? figures[kTime] : diagnose::OwnWork(figures);
}

// Visits one tree for each rank. `visit` gets the rank, the label, the figures and the own time.
absl::Status ForEachTreeRow(Source& source, auto visit) {
  return source.ForEachRank(kTreeKinds, [&](const v1::Rank& rank, const Profile& profile) {
    for (const auto& [key, figures] : profile.rows()) {
      if (const Label& label = source.LabelOf(key.path); IsInTree(label))
        visit(rank.rank(), label, figures, OwnTimeIn(label, figures));
    }
    return absl::OkStatus();
  });
}

}  // namespace ranktap::exporting
