#include "cli/report/callers.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/text/text.h"
#include "core/wire/source.h"

namespace ranktap::cli {

CallersTable CallersTable::Of(const v1::CallTree& tree, const char* heading, size_t most_rows) {
  using Node = v1::CallTree::Node;
  std::vector<std::pair<const Node*, std::string>> calls;
  std::vector<const Node*> path;
  for (const Node& node : tree.nodes()) {
    path.resize(std::min<size_t>(path.size(), node.depth()));
    if (node.self_time_ns().total() > 0) {
      std::string callers;
      for (size_t up = 1; up <= std::min<size_t>(path.size(), 2); ++up)
        absl::StrAppend(&callers, up == 1 ? "" : " < ", PlaceOf(path[path.size() - up]->frame()));
      calls.emplace_back(&node, callers);
    }
    path.push_back(&node);
  }
  std::ranges::stable_sort(calls, std::greater(),
                           [](const auto& call) { return call.first->self_time_ns().total(); });
  CallersTable made = {TextTable({heading, "called from", ">share", ">ranks", ">max [rank]"}),
                       calls.size()};
  calls.resize(std::min(calls.size(), most_rows));
  for (const auto& [node, callers] : calls) {
    const v1::Spread& time = node->self_time_ns();
    made.table.Add({node->frame().function(), callers, FormatShare(time.total(), tree.time_ns()),
                    FormatCount(node->rank_count()),
                    absl::StrCat(FormatTime(time.max()), " [", time.max_rank(), "]")});
  }
  return made;
}

}  // namespace ranktap::cli
