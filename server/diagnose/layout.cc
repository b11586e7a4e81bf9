#include "server/diagnose/layout.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/wire/gpus.h"
#include "core/wire/rank_list.h"

namespace ranktap::diagnose {
namespace {

std::set<int> Listed(absl::string_view list) {
  std::set<int> cores;
  for (const v1::RankRange& range : ParseRankList(list).value_or(RankList())) {
    for (int core = range.first(); core <= std::min(range.last(), 1 << 14); ++core)
      cores.insert(core);
  }
  return cores;
}

// "4", or "2 to 4".
std::string RangeOf(const std::set<int>& numbers) {
  return numbers.size() == 1 ? absl::StrCat(*numbers.begin())
                             : absl::StrCat(*numbers.begin(), " to ", *numbers.rbegin());
}

}  // namespace

std::set<int> CoresOf(const v1::Rank& rank) { return Listed(rank.resources().cores()); }

double CoresForOne(const std::vector<v1::Rank>& ranks, const v1::Rank& rank) {
  const auto sharing = std::ranges::count_if(ranks, [&](const v1::Rank& other) {
    return other.node() == rank.node() && other.resources().cores() == rank.resources().cores();
  });
  return static_cast<double>(CoresOf(rank).size()) /
         static_cast<double>(std::max<ptrdiff_t>(sharing, 1));
}

void DescribeLayout(const std::vector<v1::Rank>& ranks, v1::Job& job) {
  constexpr size_t kMostModels = 4;
  const std::vector<JobGpu> gpus = JobGpus::Of(ranks);
  job.set_gpus(static_cast<int>(gpus.size()));
  if (!gpus.empty())
    (*job.mutable_context())["gpus"] = absl::StrCat(gpus.size(), " × ", gpus[0].gpu.model());
  struct Sharers {
    int ranks = 0;
    int threads = 0;
    int node_cores = 0;
  };
  // By node and list of cores.
  absl::flat_hash_map<std::pair<absl::string_view, absl::string_view>, Sharers> groups;
  absl::flat_hash_map<absl::string_view, int> on_node;
  std::set<absl::string_view> models;
  std::set<int> threads;
  for (const v1::Rank& rank : ranks) {
    const v1::Resources& resources = rank.resources();
    if (resources.working_threads() == 0) continue;
    Sharers& sharers = groups[{rank.node(), resources.cores()}];
    sharers = {sharers.ranks + 1, sharers.threads + resources.working_threads(),
               resources.node_cores()};
    ++on_node[rank.node()];
    threads.insert(resources.working_threads());
    if (models.size() < kMostModels) models.insert(resources.cpu_model());
  }
  if (groups.empty()) return;

  absl::flat_hash_map<absl::string_view, int> sizes;  // Nodes repeat the same few lists.
  std::set<int> cores;
  int64_t unused = 0;
  bool is_shared = false;
  for (const auto& [key, sharers] : groups) {
    const auto [size, is_new] = sizes.try_emplace(key.second);
    if (is_new) size->second = static_cast<int>(Listed(key.second).size());
    cores.insert(size->second);
    is_shared |= sharers.ranks > 1;
    // Outside a batch job, ranks that may run anywhere hold nothing.
    if (size->second < sharers.node_cores || job.has_scheduler())
      unused += std::max(size->second - sharers.threads, 0);
  }
  std::set<int> per_node;
  for (const auto& [node, count] : on_node) per_node.insert(count);
  auto& context = *job.mutable_context();
  context["ranks_per_node"] = RangeOf(per_node);
  context["cores_per_rank"] = RangeOf(cores) + (is_shared ? ", shared" : "");
  context["threads_per_rank"] = RangeOf(threads);
  context["cpu_model"] = absl::StrJoin(models, "; ");
  context.erase("unused_cores");
  if (unused > 0) context["unused_cores"] = absl::StrCat(unused);
}

}  // namespace ranktap::diagnose
