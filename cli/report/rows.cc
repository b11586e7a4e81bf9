#include "cli/report/rows.h"

#include <algorithm>

#include "core/wire/codec.h"

namespace ranktap::cli {

Rows::Rows(const v1::ListRowsResponse& response, uint64_t epoch)
    : ranks_(response.ranks()), top_(epoch) {
  for (const v1::Row& row : response.rows()) {
    const Spreads& figures = summary_[{row.id(), row.index()}] = Decode(row.figures(), row.ranks());
    paths_[row.id()] = {row.parent(), static_cast<PathKind>(row.kind()), row.name()};
    by_parent_.emplace(row.parent(), Row{row, figures});
  }
}

std::vector<const Rows::Row*> Rows::Children(uint64_t parent, v1::Kind kind) const {
  return Children(parent, kind, {});
}

std::vector<const Rows::Row*> Rows::Children(uint64_t parent, v1::Kind kind,
                                             const Order& order) const {
  std::vector<const Row*> children;
  for (auto [entry, end] = by_parent_.equal_range(parent); entry != end; ++entry) {
    if (entry->second.about.kind() == kind) children.push_back(&entry->second);
  }
  std::stable_sort(children.begin(), children.end(), [&](const Row* a, const Row* b) {
    return order.Of(*a) != order.Of(*b) ? order.Of(*a) > order.Of(*b)
                                        : a->about.name() < b->about.name();
  });
  return children;
}

uint64_t Order::Of(const Rows::Row& row) const {
  uint64_t weight = 0;
  for (Metric metric : metrics) weight += row.figures[metric].total;
  return weight;
}

}  // namespace ranktap::cli
