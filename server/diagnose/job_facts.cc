#include "server/diagnose/job_facts.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/model/gpu_calls.h"
#include "core/os/clock.h"
#include "core/text/text.h"
#include "core/wire/rank_list.h"
#include "core/wire/source.h"

namespace ranktap::diagnose {
namespace {

// Such a call takes the place of the system call, whether the rank spins in it or sleeps.
void NameGpuCalls(v1::Heartbeat& heartbeat) {
  const v1::Stacks& stacks = heartbeat.stacks();
  for (const v1::Stacks::Stack& stack : stacks.stacks()) {
    const std::string& call = stacks.frames(static_cast<int>(*stack.frames().rbegin())).function();
    if (stack.is_other_thread() || !IsGpuWait(call)) continue;
    for (v1::Standing& standing : *heartbeat.mutable_standings()) {
      if (standing.activity() <= v1::Standing::SLEEPING &&
          std::ranges::binary_search(stack.ranks(), standing.rank()))
        standing.set_system_call(call);
    }
  }
}

}  // namespace

std::vector<Node> NodesOf(store::Tables& tables, const v1::Job& job) {
  std::vector<store::Heard> all = tables.ListHeartbeats(job.id());
  // The job's own update_time may be from `ranktap run`, which speaks after the nodes have gone.
  absl::Time latest = absl::InfinitePast();
  for (const store::Heard& heard : all) latest = std::max(latest, heard.at);
  std::vector<Node> nodes;
  nodes.reserve(all.size());
  for (store::Heard& heard : all)
    nodes.push_back({std::move(heard.heartbeat), absl::ToInt64Nanoseconds(latest - heard.at)});
  if (std::ranges::none_of(nodes, [](const Node& node) { return node.heartbeat.has_stacks(); }))
    return nodes;
  CallerPaths callers = CallerPaths::Of(tables, job);
  for (const Node& node : nodes) callers.Add(node.heartbeat.stacks());
  for (Node& node : nodes) {
    callers.NameCallers(node.heartbeat);
    NameGpuCalls(node.heartbeat);
  }
  return nodes;
}

bool HasStandings(const JobFacts& known) {
  return std::ranges::any_of(known.nodes,
                             [](const Node& node) { return !node.heartbeat.standings().empty(); });
}

std::span<const Step> WholeSteps(const JobFacts& known) {
  const std::span all(known.history);
  return all.size() < 3 ? all.first(0) : all.subspan(1, all.size() - 2);
}

std::string Sentence(const std::string& text) {
  return absl::ascii_toupper(text[0]) + text.substr(1) + ".";
}

v1::Finding MakeFinding(v1::Finding::Kind kind, std::vector<int> blamed, const std::string& text,
                        const std::string& advice) {
  constexpr size_t kMostBlamed = 10'000;
  std::sort(blamed.begin(), blamed.end());
  blamed.erase(std::unique(blamed.begin(), blamed.end()), blamed.end());
  blamed.resize(std::min(blamed.size(), kMostBlamed));
  v1::Finding finding;
  finding.set_kind(kind);
  finding.mutable_ranks()->Add(blamed.begin(), blamed.end());
  finding.set_text(Sentence(text));
  finding.set_advice(advice);
  return finding;
}

const v1::Rank* FindRank(const JobFacts& known, int rank) {
  const auto found = std::ranges::lower_bound(known.ranks, rank, {}, &v1::Rank::rank);
  return found != known.ranks.end() && found->rank() == rank ? &*found : nullptr;
}

std::string Who(const JobFacts& known, std::vector<int> ranks, bool with_node) {
  if (ranks.size() > 8) return Plural(ranks.size(), "rank");
  std::sort(ranks.begin(), ranks.end());
  const v1::Rank* only = with_node && ranks.size() == 1 ? FindRank(known, ranks[0]) : nullptr;
  return absl::StrCat(Verb(ranks, "rank ", "ranks "), FormatRanks(ranks),
                      only == nullptr ? "" : " on " + only->node());
}

const char* Verb(const std::vector<int>& ranks, const char* one, const char* several) {
  return ranks.size() == 1 ? one : several;
}

std::string AtSite(const store::Paths& paths, uint64_t site) {
  const v1::Path& path = store::PathOf(paths, site);
  return path.has_source() ? " at " + ValidUtf8(PlaceOf(path.source(), path.name())) : "";
}

std::string Where(const JobFacts& known, const v1::Place& place, bool with_offsets) {
  std::string region = place.region().empty() ? "" : " in " + place.region();
  if (place.function().empty()) return region;
  if (!place.caller().empty())
    return absl::StrCat(" in ", place.function(), " at ", place.caller());
  const v1::Source& source = store::PathOf(known.paths, place.site()).source();
  if (source.line() > 0)
    return absl::StrCat(" in ", place.function(), AtSite(known.paths, place.site()));
  const std::string caller = ValidUtf8(WithoutParameters(source.symbol()));
  // Without a line, as from Python, the region says more than the site.
  return absl::StrCat(" in ", place.function(),
                      with_offsets     ? AtSite(known.paths, place.site())
                      : caller.empty() ? ""
                                       : " from " + caller,
                      region);
}

std::string RegionPath(const store::Paths& paths, uint64_t id) {
  constexpr size_t kLongest = 300;
  std::string text;
  for (const v1::Path* step = &store::PathOf(paths, id);
       step->kind() == v1::KIND_REGION && !step->name().empty();
       step = &store::PathOf(paths, step->parent())) {
    if (text.size() > kLongest) return "…/" + ValidUtf8(text);
    text = absl::StrCat(step->name().substr(0, kLongest), text.empty() ? "" : "/", text);
  }
  return ValidUtf8(text);
}

}  // namespace ranktap::diagnose
