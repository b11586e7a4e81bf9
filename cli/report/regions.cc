#include "absl/strings/str_cat.h"
#include "cli/report/sections.h"
#include "core/text/text.h"

namespace ranktap::cli {

std::string RegionsSection(const ReportData& data, const ReportOptions& options) {
  const Rows& rows = data.rows;
  RegionView view = options.regions;
  view.top = options.top;
  const auto render = [&](uint64_t root, const std::string& title) {
    return RenderRegions({rows.summary(), rows.paths(), root, rows.ranks()}, title, view);
  };
  std::string text = render(RootId(rows.top()), "REGIONS");
  for (const Rows::Row* profiler : rows.Children(rows.top(), v1::KIND_PROFILER))
    absl::StrAppend(&text, text.empty() ? "" : "\n",
                    render(profiler->about.id(), "REGIONS of " + profiler->about.name()));
  return text;
}

}  // namespace ranktap::cli
