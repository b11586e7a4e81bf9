#include "server/diagnose/pulse.h"

#include <algorithm>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/text/text.h"

namespace ranktap::diagnose {
namespace {

bool IsCollective(const std::string& function) {
  const std::string name = absl::AsciiStrToLower(function);
  return std::ranges::any_of(
      std::array{"barrier", "bcast", "reduce", "gather", "scatter", "alltoall", "scan"},
      [&](const char* part) { return absl::StrContains(name, part); });
}

}  // namespace

double CallsPerSecond(const Figures& site) {
  return site.Number(kCalls) * kSecondNs / std::max(site.Number(kTime), 1.0);
}

std::vector<LoopSite> LoopSites(std::span<const Step> history, const store::Paths& paths) {
  constexpr int kLeastSteps = 3;
  std::map<uint64_t, std::pair<Figures, int>> sums;
  for (const Step& step : history) {
    for (const auto& [key, figures] : step.window.sites.rows()) {
      sums[key.path].first.Merge(figures);
      sums[key.path].second += figures[kCalls] > 0 ? 1 : 0;
    }
  }
  std::vector<LoopSite> sites;
  for (const auto& [id, sum] : sums) {
    if (sum.second < kLeastSteps || !paths.contains(id)) continue;
    const std::string function = ValidUtf8(store::PathOf(paths, paths.at(id).parent()).name());
    sites.push_back({id, function + AtSite(paths, id), CallsPerSecond(sum.first), sum.second,
                     IsCollective(function)});
  }
  std::ranges::stable_sort(sites, std::greater(), [&](const LoopSite& site) {
    return sums[site.id].first[kLeadTime] + sums[site.id].first[kMpiTime];
  });
  return sites;
}

const LoopSite* SiteNamed(const std::vector<LoopSite>& sites, const std::string& part) {
  const std::string wanted = absl::AsciiStrToLower(absl::StripAsciiWhitespace(part));
  // "a.c:1" is not to find "a.c:12".
  for (const std::string& text : {wanted + " ", wanted}) {
    const auto found = std::ranges::find_if(sites, [&](const LoopSite& site) {
      return absl::StrContains(absl::AsciiStrToLower(site.name) + " ", text);
    });
    if (!wanted.empty() && found != sites.end()) return &*found;
  }
  return nullptr;
}

// The busiest steady site is in the loop's body, but may be called for each neighbour or direction.
// A collective that comes a little less often is what ends a step.
const LoopSite* MainLoop(const std::vector<LoopSite>& sites, const v1::Job& job) {
  constexpr double kMostCallsPerStep = 32;
  if (const LoopSite* chosen = SiteNamed(sites, job.pulse()); chosen != nullptr || sites.empty())
    return chosen;
  const int most_steps = std::ranges::max(sites, {}, &LoopSite::steps).steps;
  const auto is_steady = [&](const LoopSite& site) { return 2 * site.steps > most_steps; };
  const LoopSite& body = *std::ranges::find_if(sites, is_steady);
  const LoopSite* end = nullptr;
  for (const LoopSite& site : sites) {
    const double ratio = body.per_second / site.per_second;
    if (site.is_collective && is_steady(site) && ratio > 0.9 && ratio < kMostCallsPerStep &&
        (end == nullptr || site.per_second > 1.1 * end->per_second))
      end = &site;
  }
  return end != nullptr ? end : &body;
}

}  // namespace ranktap::diagnose
