// The report of one screen.

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "cli/report/sections.h"
#include "cli/report/words.h"
#include "core/text/text.h"
#include "core/wire/account.h"
#include "core/wire/finding.h"
#include "core/wire/observed.h"
#include "core/wire/source.h"

namespace ranktap::cli {
namespace {

constexpr size_t kFindingsShown = 2;
constexpr size_t kPlacesShown = 5;
constexpr char kOnTheWay[] = "on the way to ";

// Somewhere that time goes. No two overlap.
struct Place {
  std::string name;
  Spread time;
  bool is_estimate = false;
};
using Places = std::vector<Place>;

Spread TimeOf(const v1::Spread& time) {
  Spread spread;
  spread.total = time.total();
  spread.max = time.max();
  spread.max_rank = time.max_rank();
  return spread;
}

// `metric` of each site.
Places AtSites(const Rows& rows, Metric metric, const char* lead) {
  Places places;
  for (const Rows::Row* function : rows.Children(0, v1::KIND_FUNCTION)) {
    for (const Rows::Row* site : rows.Children(function->about.id(), v1::KIND_SITE))
      places.push_back({absl::StrCat(lead, function->about.name(), " at ", site->about.place()),
                        site->figures[metric]});
  }
  return places;
}

// Exact sites, unless they are too few to tell a wrapper's uses apart.
Places InMpi(const ReportData& data) {
  Places sites = AtSites(data.rows, kTime, "");
  if (!HasEnoughLooks(data)) return sites;
  Places uses;
  std::string function;
  bool says_more = sites.empty();
  for (const v1::CallTree::Node& node : data.callers->functions()) {
    if (node.depth() == 0) function = node.place();
    if (node.depth() != 1) continue;
    const Place& use = uses.emplace_back(
        Place{absl::StrCat(function, " at ", node.place()), TimeOf(node.time_ns()), true});
    says_more |= 10 * use.time.total > static_cast<uint64_t>(data.callers->time_ns()) &&
                 std::ranges::count(sites, use.name, &Place::name) == 0;
  }
  return says_more ? uses : sites;
}

// Regions if the program has any, or else sampled functions, or else the ways from call to call.
Places OutsideMpi(const ReportData& data) {
  Places places;
  for (const v1::Row& row : data.listed.rows()) {
    if (row.kind() != v1::KIND_REGION) continue;
    const Figures figures = Decode(row.figures(), 0).Totals();
    Spread own;
    own.total =
        figures[kSelfTime] - std::min(figures[kSelfTime], figures[kMpiTime] + figures[kIoTime]);
    places.push_back({row.name().empty() ? "outside regions and MPI"
                                         : "region " + row.name() + ", less what is inside",
                      own});
  }
  if (places.size() > 1) return places;
  if (!data.sample || data.sample->inspection().cause() != v1::Inspection::WHOLE_RUN)
    return AtSites(data.rows, kLeadTime, kOnTheWay);
  places.clear();
  for (const v1::CallTree::Node& node : data.sample->functions()) {
    if (node.frame().owner() != v1::Frame::MPI)
      places.push_back({node.place(), TimeOf(node.self_time_ns()), true});
  }
  return places;
}

std::string Costliest(const ReportData& data) {
  Places places = InMpi(data);
  for (Place& place : OutsideMpi(data)) places.push_back(std::move(place));
  std::ranges::stable_sort(places, std::greater(),
                           [](const Place& place) { return place.time.total; });
  places.resize(std::min(places.size(), kPlacesShown));
  // Threads add up, in the places and in the whole.
  const Figures totals = Decode(data.job.totals(), 0).Totals();
  uint64_t whole = std::max(WholeTime(data.rows), totals[kTime]);
  if (data.sample) whole = std::max<uint64_t>(whole, data.sample->time_ns());
  TextTable table({"COSTLIEST PLACES (~ is an estimate)", ">share", ">mean time", ">max [rank]"});
  for (const auto& [name, time, is_estimate] : places) {
    if (time.total > 0)
      table.Add({name, (is_estimate ? "~" : "") + FormatShare(time.total, whole),
                 MeanTime(time, ReportedRanks(data.job)), time.max == 0 ? "" : MaxTime(time)});
  }
  if (table.size() == 0) return "";
  return absl::StrCat("\n", table.Render(),
                      places[0].name.starts_with(kOnTheWay)
                          ? "`ranktap run --sample` names the functions that run on the way.\n"
                          : "");
}

std::string Findings(const ReportData& data) {
  std::string text;
  for (size_t i = 0; i < std::min(data.findings.size(), kFindingsShown); ++i) {
    const v1::Finding& finding = data.findings[i];
    text +=
        Wrap(absl::StrCat(KindOf(finding), finding.end_ns() == 0 ? ": " : ", which has ended: "),
             finding.text());
    if (i == 0 && finding.end_ns() == 0) text += Wrap("  Try: ", finding.advice());
  }
  if (data.findings.size() > kFindingsShown)
    absl::StrAppend(&text, "and ", Plural(data.findings.size() - kFindingsShown, "more finding"),
                    "\n");
  return text.empty() ? "" : "\n" + text;
}

}  // namespace

std::string RenderSummary(const ReportData& data, const std::string& job_as_typed) {
  const std::optional<Account> account = Account::Of(Decode(data.job.totals(), 0).Totals());
  return absl::StrCat(
      Wrap("", Headline(data.job)), Wrap("", data.job.verdict()), Findings(data), "\n",
      account ? Wrap("Account  ", account->Text() + " (estimated outside MPI)") : "",
      NoticeLines(data, 2), Costliest(data), "\n",
      Wrap("More     ",
           absl::StrCat(
               "ranktap report ", job_as_typed, " --full",
               data.job.state() == v1::Job::RUNNING ? ", ranktap stacks " + job_as_typed : "",
               ", or the dashboard that `ranktap status` links to")));
}

}  // namespace ranktap::cli
