#include "cli/report/scaling.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "cli/report/sections.h"
#include "core/text/text.h"

namespace ranktap::cli {
namespace {

// The whole width is the ideal.
std::string Bar(double efficiency) {
  constexpr int kWidth = 20;
  std::string bar;
  for (int cell = 0; cell < kWidth; ++cell)
    bar += cell < std::lround(efficiency * kWidth) ? "█" : "·";
  return bar;
}

std::string Sizes(const v1::Scaling& scaling) {
  TextTable table(
      {">ranks", ">nodes", ">time", ">speed-up", ">ideal", ">efficiency", "of the ideal", "job"});
  for (const v1::Scaling::Size& size : scaling.sizes()) {
    table.Add({FormatCount(size.ranks()), FormatCount(size.nodes()), FormatTime(size.time_ns()),
               absl::StrFormat("%.2f", size.speed_up()),
               FormatNumber(static_cast<double>(size.ranks()) / scaling.sizes(0).ranks()),
               FormatShare(size.efficiency(), 1), Bar(size.efficiency()),
               size.job() + (size.runs() > 1 ? absl::StrCat(", median of ", size.runs()) : "")});
  }
  return table.Render();
}

// Of many sizes, the smallest and the four largest.
std::string Parts(const v1::Scaling& scaling, const auto& parts, const char* heading,
                  const char* title) {
  std::vector<int> shown = {0};
  for (int i = std::max(scaling.sizes_size() - 4, 1); i < scaling.sizes_size(); ++i)
    shown.push_back(i);
  std::vector<std::string> headings = {heading};
  for (int i : shown) headings.push_back(">on " + FormatCount(scaling.sizes(i).ranks()));
  headings.emplace_back(">over the ideal");
  TextTable table(headings);
  for (const v1::Scaling::Part& part : parts) {
    std::vector<std::string> cells = {part.name()};
    for (int i : shown) cells.push_back(FormatTime(part.time_ns(i)));
    cells.push_back(FormatTime(part.excess_ns()));
    table.Add(cells);
  }
  return parts.empty() ? "" : "\n" + Titled(title, table, table.size());
}

}  // namespace

std::string RenderScaling(const v1::Scaling& scaling) {
  std::string text = Wrap("", scaling.verdict());
  for (const std::string& warning : scaling.warnings()) text += Wrap("Warning: ", warning);
  return absl::StrCat(
      text, "\n", Sizes(scaling),
      Parts(scaling, scaling.account(), "part",
            "ACCOUNT: a mean rank's time, estimated, by the number of ranks"),
      Parts(scaling, scaling.parts(), "region or function",
            "WHAT STOPS SCALING: a region's time leaves out the regions and MPI calls inside"));
}

}  // namespace ranktap::cli
