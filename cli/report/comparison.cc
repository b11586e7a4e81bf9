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

std::string SideOf(const char* lead, const Comparison::Side& side, bool is_whole) {
  return Wrap(lead,
              absl::StrCat(Headline(side.job()),
                           is_whole ? ""
                                    : absl::StrCat("; from ", FormatTime(side.range().begin_ns()),
                                                   " to ", FormatTime(side.range().end_ns()))));
}

std::string Outcome(const Comparison& comparison) {
  if (comparison.basis() == Comparison::SHARE)
    return "The two have no step in common, so neither can be called faster. Times are for one "
           "second.";
  const double a = comparison.a().time_ns();
  const double b = comparison.b().time_ns();
  std::string text =
      absl::StrCat("B takes ", FormatTime(b),
                   comparison.basis() == Comparison::RATE ? " for each " + comparison.step() : "",
                   ", against A's ", FormatTime(a), ": ", Relative(a, b), ".");
  if (comparison.a().job().ranks() != comparison.b().job().ranks())
    absl::StrAppendFormat(&text, " From %d to %s the speed-up is %.2f, and the efficiency %s.",
                          comparison.a().job().ranks(),
                          Plural(comparison.b().job().ranks(), "rank"), comparison.speed_up(),
                          FormatShare(comparison.efficiency(), 1));
  const double before = comparison.a().job().efficiency().load_balance();
  const double after = comparison.b().job().efficiency().load_balance();
  if (comparison.basis() == Comparison::WALL_TIME && std::min(before, after) > 0 &&
      std::abs(after - before) >= 0.05)
    absl::StrAppend(&text, " Load balance went from ", FormatShare(before, 1), " to ",
                    FormatShare(after, 1), ".");
  return text;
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
  const bool is_whole = comparison.basis() == Comparison::WALL_TIME;
  std::string text =
      absl::StrCat(SideOf("A  ", comparison.a(), is_whole), SideOf("B  ", comparison.b(), is_whole),
                   Differences(comparison), "\n", Wrap("", Outcome(comparison)));
  for (const std::string& warning : comparison.warnings()) text += Wrap("Warning: ", warning);
  return absl::StrCat(
      text, Accounts(comparison),
      Changes(comparison, v1::KIND_REGION, "region",
              "REGIONS: a mean rank's time, less the regions and MPI calls inside", top),
      Changes(comparison, v1::KIND_FUNCTION, "function", "MPI FUNCTIONS", top),
      Changes(comparison, v1::KIND_SITE, "site", "CALL SITES", top));
}

}  // namespace ranktap::cli
