#include "cli/report/comparison.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "cli/report/sections.h"
#include "cli/report/words.h"
#include "core/text/text.h"

namespace ranktap::cli {
namespace {

using v1::Comparison;

std::string Relative(double a, double b) {
  if (a == 0 || b == 0) return a == b ? "" : a == 0 ? "new" : "gone";
  if (b > 11 * a) return "×" + FormatCount(std::llround(b / a));
  return absl::StrFormat("%+.*f%%", std::abs(b / a - 1) < 0.1 ? 1 : 0, 100 * (b / a - 1));
}

std::string SideOf(const char* lead, const Comparison::Side& side) {
  const bool is_whole =
      side.range().begin_ns() == 0 && side.range().end_ns() >= side.job().duration_ns();
  return Wrap(lead,
              absl::StrCat(Headline(side.job()),
                           is_whole ? ""
                                    : absl::StrCat("; from ", FormatTime(side.range().begin_ns()),
                                                   " to ", FormatTime(side.range().end_ns()))));
}

std::string Changes(const Comparison& comparison, v1::Kind kind, const char* heading,
                    const char* title, size_t top) {
  TextTable table({heading, ">A", ">B", ">change", ">", ">calls in A", ">in B"});
  size_t total = 0;
  for (const Comparison::Change& change : comparison.changes()) {
    if (change.kind() != kind || ++total > top) continue;
    const double more = change.b_ns() - change.a_ns();
    table.Add(
        {change.name(), FormatTime(change.a_ns()), FormatTime(change.b_ns()),
         (more > 0 ? "+" : "") + FormatTime(more), Relative(change.a_ns(), change.b_ns()),
         FormatNumber(change.a_calls() < 100 ? change.a_calls() : std::round(change.a_calls())),
         FormatNumber(change.b_calls() < 100 ? change.b_calls() : std::round(change.b_calls()))});
  }
  return total == 0 ? "" : "\n" + Titled(title, table, total);
}

std::string Differences(const Comparison& comparison) {
  TextTable table({"what differs", "A", "B"});
  for (const Comparison::Difference& each : comparison.differences())
    table.Add({each.name(), each.a().empty() ? "(none)" : each.a(),
               each.b().empty() ? "(none)" : each.b()});
  return table.size() == 0 ? "" : "\n" + table.Render();
}

std::string Accounts(const Comparison& comparison) {
  TextTable table({"part", ">A", ">B", ">change", ">"});
  for (const Comparison::Change& part : comparison.account()) {
    const double more = part.b_ns() - part.a_ns();
    table.Add({part.name(), FormatTime(part.a_ns()), FormatTime(part.b_ns()),
               (more > 0 ? "+" : "") + FormatTime(more), Relative(part.a_ns(), part.b_ns())});
  }
  return table.size() == 0
             ? ""
             : "\n" + Titled("ACCOUNT: a mean rank's time, estimated", table, table.size());
}

}  // namespace

std::string RenderComparison(const Comparison& comparison, size_t top) {
  std::string text = absl::StrCat(SideOf("A  ", comparison.a()), SideOf("B  ", comparison.b()),
                                  Differences(comparison), "\n", Wrap("", comparison.verdict()));
  for (const std::string& warning : comparison.warnings()) text += Wrap("Warning: ", warning);
  return absl::StrCat(
      text, Accounts(comparison),
      Changes(comparison, v1::KIND_REGION, "region",
              "REGIONS: a mean rank's time, less the regions and MPI calls inside", top),
      Changes(comparison, v1::KIND_FUNCTION, "function", "MPI FUNCTIONS", top),
      Changes(comparison, v1::KIND_SITE, "site", "CALL SITES", top));
}

}  // namespace ranktap::cli
