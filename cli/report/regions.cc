#include "absl/strings/str_cat.h"
#include "cli/report/sections.h"
#include "core/text.h"

namespace ranktap::cli {
namespace {

void AddRegion(const Rows& rows, const Rows::Row& region, size_t depth,
               const ReportOptions& options, TextTable& table) {
  const auto indent = [](size_t levels) {
    return std::string(std::min<size_t>(2 * levels, 16), ' ');
  };
  const Spreads& figures = region.figures;
  table.Add({depth == 0 ? "(whole run)" : indent(depth) + region.about.name(),
             depth == 0 ? "" : FormatCount(figures[kCalls].total),
             MeanTime(figures[kTime], rows.ranks()), MinTime(figures, kTime, rows.ranks()),
             MaxTime(figures[kTime]), MeanTime(figures[kSelfTime], rows.ranks()),
             MeanTime(figures[kMpiTime], rows.ranks()), BytesOrDash(figures[kSentBytes].total)});
  const auto children = rows.Children(region.about.id(), v1::KIND_REGION, options.order);
  for (size_t i = 0; i < std::min(children.size(), options.top); ++i)
    AddRegion(rows, *children[i], depth + 1, options, table);
  if (children.size() > options.top) {
    table.Add({absl::StrCat(indent(depth + 1), "and ", FormatCount(children.size() - options.top),
                            " more")});
  }
}

}  // namespace

std::string RegionsSection(const ReportData& data, const ReportOptions& options) {
  TextTable table({"region", ">calls", ">mean time", ">min [rank]", ">max [rank]", ">own time",
                   ">own MPI", ">own sent"});
  for (const Rows::Row* root : data.rows.Children(0, v1::KIND_REGION))
    AddRegion(data.rows, *root, 0, options, table);
  if (table.size() <= 1) return "";
  return Titled(
      "REGIONS: times are per rank, with threads summed; \"own\" leaves out the regions inside",
      table, 0);
}

}  // namespace ranktap::cli
