#include "cli/report/rows.h"

#include <algorithm>
#include <tuple>

#include "core/codec.h"

namespace ranktap::cli {

Rows::Rows(const v1::ListRowsResponse& response) : ranks_(response.ranks()) {
  for (const v1::Row& row : response.rows())
    by_parent_.emplace(row.parent(), Row{row, Decode(row.figures(), row.ranks())});
}

std::vector<const Rows::Row*> Rows::Children(uint64_t parent, v1::Kind kind, Metric order) const {
  std::vector<const Row*> children;
  for (auto [entry, end] = by_parent_.equal_range(parent); entry != end; ++entry) {
    if (entry->second.about.kind() == kind) children.push_back(&entry->second);
  }
  std::stable_sort(children.begin(), children.end(), [order](const Row* a, const Row* b) {
    return std::tie(b->figures[order].total, a->about.name()) <
           std::tie(a->figures[order].total, b->about.name());
  });
  return children;
}

}  // namespace ranktap::cli
