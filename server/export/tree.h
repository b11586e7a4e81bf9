// Walks each rank's regions and MPI calls as a call tree. The Caliper and folded-stack exports use
// it.
#pragma once

#include <algorithm>
#include <array>

#include "server/diagnose/efficiency.h"
#include "server/export/source.h"

namespace ranktap::exporting {

// Visits one tree for each rank, whose own times add up to the whole: the default profiler's
// regions, with the MPI functions that each calls as leaves. `visit` gets the rank, the label, the
// figures and the own time.
absl::Status ForEachTreeRow(Source& source, auto visit) {
  return source.ForEachRank(std::array{v1::KIND_REGION, v1::KIND_FUNCTION},
                            [&](const v1::Rank& rank, const Profile& profile) {
                              for (const auto& [key, figures] : profile.rows()) {
                                const Label& label = source.LabelOf(key.path);
                                const bool is_call = label.path.kind() == v1::KIND_FUNCTION;
                                if (!label.is_plain() || (is_call && label.is_top())) continue;
                                visit(rank.rank(), label, figures,
                                      is_call ? figures[kTime] : diagnose::OwnWork(figures));
                              }
                              return absl::OkStatus();
                            });
}

}  // namespace ranktap::exporting
