#include "server/diagnose/pulse.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "core/os/status.h"
#include "core/wire/codec.h"
#include "server/query/limits.h"
#include "server/query/queries.h"

namespace ranktap::query {
namespace {

using diagnose::LoopSite;

constexpr size_t kMostSites = 200;

void Describe(const LoopSite& site, v1::Pulse::Site& described) {
  described.set_name(site.name);
  described.set_per_second(site.per_second);
}

absl::Status NoSuchSite(const std::string& part, std::span<const LoopSite> sites) {
  const auto name = [](std::string* text, const LoopSite& site) { *text += site.name; };
  return absl::InvalidArgumentError(absl::StrCat(
      "site: \"", part, "\" is not part of the name of a site that is called again and again",
      sites.empty() ? "" : ", such as: ",
      absl::StrJoin(sites.first(std::min<size_t>(sites.size(), 5)), "; ", name)));
}

}  // namespace

absl::StatusOr<v1::Pulse> GetPulse(store::Store& store, const v1::GetPulseRequest& request) {
  ASSIGN_OR_RETURN(const int max_steps, SizeAsked("max_steps", request.max_steps(), 512, 1024));
  RETURN_IF_ERROR(CheckRange("range", request.range()));
  ASSIGN_OR_RETURN(const v1::Job job, GetJob(store, request.job()));
  using Sites = std::vector<LoopSite>;
  ASSIGN_OR_RETURN(
      const Sites sites, store.Read([&](store::Tables& tables) -> absl::StatusOr<Sites> {
        return diagnose::LoopSites(store::Overview(tables, job, store::Detail::Summed(0)),
                                   tables.GetPaths(job.id()));
      }));
  const bool is_named = !absl::StripAsciiWhitespace(request.site()).empty();
  const LoopSite* chosen =
      is_named ? diagnose::SiteNamed(sites, request.site()) : diagnose::MainLoop(sites, job);
  if (chosen == nullptr && is_named) return NoSuchSite(request.site(), sites);
  v1::Pulse pulse;
  if (chosen == nullptr) return pulse;
  Describe(*chosen, *pulse.mutable_site());
  for (size_t i = 0; i < std::min(sites.size(), kMostSites); ++i)
    Describe(sites[i], *pulse.add_sites());

  const store::Grid grid = store::Grid::WithoutSliver(job, max_steps, request.range());
  pulse.set_begin_ns(grid.RangeOf(grid.first, grid.end, job).begin_ns());
  pulse.set_step_ns(grid.periods * job.period_ns());
  pulse.mutable_per_second()->Resize(static_cast<int>(grid.end - grid.first), -1);
  RETURN_IF_ERROR(store::ForEachStep(
      store, job, grid, store::Detail::Summed(0), [&](int64_t index, const Window& window) {
        const Figures* site = window.sites.Find({chosen->id});
        pulse.set_per_second(
            static_cast<int>(index - grid.first),
            site == nullptr ? -2 : static_cast<float>(diagnose::CallsPerSecond(*site)));
        return absl::OkStatus();
      }));
  return pulse;
}

}  // namespace ranktap::query
