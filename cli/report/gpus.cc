#include "cli/report/gpus.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/wire/rank_list.h"

namespace ranktap::cli {

TextTable GpusTable(std::vector<JobGpu> gpus, const char* heading, size_t most_rows) {
  if (gpus.size() > most_rows) {
    std::ranges::stable_sort(gpus, {}, [](const JobGpu& each) { return each.gpu.busy_share(); });
    gpus.resize(most_rows);
  }
  TextTable table(
      {heading, ">GPU", "ranks", ">busy", ">peak memory", ">mean power", ">clock", "trouble"});
  for (const auto& [node, gpu, ranks] : gpus) {
    std::vector<std::string> trouble(gpu.error_kinds().begin(), gpu.error_kinds().end());
    if (gpu.slowed_share() >= 0.01)
      trouble.push_back(absl::StrCat(FormatShare(gpu.slowed_share(), 1), " slowed by ",
                                     absl::StrJoin(gpu.slowed_by(), ", ")));
    table.Add({node, absl::StrCat(gpu.number()),
               !ranks.empty()      ? FormatRanks(ranks)
               : gpu.knows_users() ? "none"
                                   : "?",
               gpu.has_busy_share() ? FormatShare(gpu.busy_share(), 1) : "?",
               gpu.has_peak_memory_bytes() ? FormatBytes(gpu.peak_memory_bytes()) : "?",
               gpu.has_joules() ? absl::StrCat(std::lround(gpu.joules() * 1e9 /
                                                           static_cast<double>(gpu.watched_ns())),
                                               " W")
                                : "?",
               gpu.has_megahertz() ? absl::StrCat(std::lround(gpu.megahertz()), " MHz") : "?",
               absl::StrJoin(trouble, "; ")});
  }
  return table;
}

}  // namespace ranktap::cli
