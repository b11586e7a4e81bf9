#include "cli/report/call_tree.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "cli/report/callers.h"
#include "cli/report/sections.h"
#include "core/text/text.h"
#include "core/wire/rank_list.h"

namespace ranktap::cli {
namespace {

using CallNode = v1::CallTree::Node;

// A deep tree has less room for each level.
std::vector<std::string> Indented(const std::vector<const CallNode*>& nodes) {
  int deepest = 0;
  for (const CallNode* node : nodes) deepest = std::max(deepest, node->depth());
  std::vector<std::string> lines;
  lines.reserve(nodes.size());
  for (const CallNode* node : nodes)
    lines.push_back(std::string(deepest > 12 ? node->depth() * std::min(deepest, 30) / deepest
                                             : 2 * node->depth(),
                                ' ') +
                    PlaceOf(node->frame()));
  return lines;
}

std::string Caveats(const v1::CallTree& tree) {
  std::string text;
  for (const v1::Caveat& caveat : tree.caveats()) {
    const std::vector<int> ranks(caveat.ranks().begin(), caveat.ranks().end());
    text += Wrap("Note: ", ranks.empty() ? caveat.text()
                                         : absl::StrCat(caveat.text(),
                                                        ranks.size() == 1 ? " (rank " : " (ranks ",
                                                        FormatRanks(ranks), ")"));
  }
  return text;
}

std::string Least(const v1::Spread& spread, const CallNode& node, const v1::CallTree& tree) {
  return node.rank_count() < tree.ranks()
             ? FormatTime(0)
             : absl::StrCat(FormatTime(spread.min()), " [", spread.min_rank(), "]");
}

std::string Most(const v1::Spread& spread) {
  return absl::StrCat(FormatTime(spread.max()), " [", spread.max_rank(), "]");
}

}  // namespace

std::string RenderStacks(const v1::CallTree& tree) {
  std::vector<const CallNode*> nodes;
  for (const CallNode& node : tree.nodes()) nodes.push_back(&node);
  const std::vector<std::string> places = Indented(nodes);
  TextTable table({"where", "state", ">ranks", "which"});
  for (size_t i = 0; i < nodes.size(); ++i) {
    const CallNode& node = *nodes[i];
    const bool has_several = node.self_count() > static_cast<uint64_t>(node.rank_count());
    table.Add({places[i],
               node.state() + (has_several ? ", " + Plural(node.self_count(), "thread") : ""),
               FormatCount(node.rank_count()), FormatRanks(node.ranks())});
  }
  const std::string title = absl::StrCat(
      "STACKS of ", Plural(tree.ranks(), "rank"), ", ", FormatTime(tree.inspection().begin_ns()),
      " into the run", tree.inspection().cause() == v1::Inspection::FINDING ? ", in a hang" : "");
  return Titled(title, table, table.size() + tree.omitted_nodes()) + Caveats(tree);
}

std::string RenderHottest(const v1::CallTree& tree, size_t top) {
  TextTable table({"function", ">share", ">samples", ">mean time", ">min [rank]", ">max [rank]",
                   ">with calls"});
  size_t total = 0;
  for (const CallNode& node : tree.functions()) {
    const v1::Spread& own = node.self_time_ns();
    if (own.total() == 0 || ++total > top) continue;
    table.Add({PlaceOf(node.frame()), FormatShare(own.total(), tree.time_ns()),
               FormatCount(node.self_count()), FormatTime(own.total() / std::max(tree.ranks(), 1)),
               Least(own, node, tree), Most(own),
               FormatShare(node.time_ns().total(), tree.time_ns())});
  }
  const std::string basis = absl::StrCat(
      Plural(tree.ranks(), "rank"), " over ", FormatTime(tree.elapsed_ns()),
      tree.inspection().begin_ns() == 0 ? ""
                                        : ", from " + FormatTime(tree.inspection().begin_ns()));
  if (total == 0)
    return Wrap("", "HOTTEST FUNCTIONS: no sample came from " + basis) + Caveats(tree);
  return Titled(absl::StrCat("HOTTEST FUNCTIONS: CPU time, estimated from ",
                             Plural(tree.count(), "sample"), " of ", basis),
                table, total) +
         Caveats(tree);
}

std::string RenderCalls(const v1::CallTree& tree, double least_share) {
  std::vector<const CallNode*> nodes;
  for (const CallNode& node : tree.nodes()) {
    if (static_cast<double>(node.time_ns().total()) >=
        least_share * static_cast<double>(tree.time_ns()))
      nodes.push_back(&node);
  }
  const std::vector<std::string> places = Indented(nodes);
  TextTable table({"function", ">share", ">own", ">samples", ">min [rank]", ">max [rank]"});
  for (size_t i = 0; i < nodes.size(); ++i) {
    const CallNode& node = *nodes[i];
    table.Add({places[i], FormatShare(node.time_ns().total(), tree.time_ns()),
               FormatShare(node.self_time_ns().total(), tree.time_ns()), FormatCount(node.count()),
               Least(node.time_ns(), node, tree), Most(node.time_ns())});
  }
  return Titled("CALL TREE: the same, by caller", table, tree.nodes_size() + tree.omitted_nodes());
}

std::string StacksSection(const ReportData& data, const ReportOptions& /*options*/) {
  return data.stacks ? RenderStacks(*data.stacks) : "";
}

std::string CallersSection(const ReportData& data, const ReportOptions& options) {
  constexpr size_t kPathsShown = 3;
  if (!HasEnoughLooks(data)) return "";
  const CallersTable callers = CallersTable::Of(*data.callers, "function", options.top);
  std::string text =
      Titled(absl::StrCat("TIME IN MPI, BY CALLER: estimated from ",
                          Plural(data.callers->count(), "look"), " that found a rank there"),
             callers.table, callers.total);
  for (size_t i = 0; i < std::min(callers.paths.size(), kPathsShown); ++i)
    text += Wrap(absl::StrCat("Row ", i + 1, " is mostly "), callers.paths[i]);
  return text;
}

std::string HottestSection(const ReportData& data, const ReportOptions& options) {
  return data.sample ? RenderHottest(*data.sample, options.top) : "";
}

}  // namespace ranktap::cli
