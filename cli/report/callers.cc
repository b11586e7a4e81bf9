#include "cli/report/callers.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/text/text.h"

namespace ranktap::cli {

CallersTable CallersTable::Of(const v1::CallTree& tree, const char* heading, size_t most_rows) {
  using Node = v1::CallTree::Node;
  struct Row {
    const Node* use;
    std::vector<std::string> path;  // From the function outwards.
  };
  std::vector<Row> rows;
  std::string function;
  for (const Node& node : tree.functions()) {
    if (node.depth() == 0) function = node.place();
    if (node.depth() == 1) rows.push_back({&node, {function}});
    if (node.depth() == 2 && !rows.empty()) rows.back().path.push_back(node.place());
  }
  std::ranges::stable_sort(rows, std::greater(),
                           [](const Row& row) { return row.use->time_ns().total(); });
  CallersTable made = {TextTable({heading, "called for", ">of MPI", ">mean time", ">max [rank]"}),
                       rows.size()};
  rows.resize(std::min(rows.size(), most_rows));
  for (const auto& [use, path] : rows) {
    const v1::Spread& time = use->time_ns();
    made.table.Add({path[0], use->place(), FormatShare(time.total(), tree.time_ns()),
                    FormatTime(time.total() / std::max(tree.ranks(), 1)),
                    absl::StrCat(FormatTime(time.max()), " [", time.max_rank(), "]")});
    made.paths.push_back(absl::StrJoin(path, " < "));
  }
  return made;
}

}  // namespace ranktap::cli
