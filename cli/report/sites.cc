
#include "cli/report/sections.h"
#include "core/text/text.h"

namespace ranktap::cli {
namespace {

struct Site {
  std::string function;
  const Rows::Row* row;
};

// An older collector does not word it.
std::string PlaceOfSite(const v1::Row& site) {
  return site.place().empty() ? PlaceOf(site.source(), site.name()) : site.place();
}

std::vector<Site> SitesBy(const Rows& rows, const Order& order) {
  std::vector<Site> sites;
  for (const Rows::Row* function : rows.Children(rows.top(), v1::KIND_FUNCTION)) {
    for (const Rows::Row* site : rows.Children(function->about.id(), v1::KIND_SITE))
      sites.push_back({function->about.name(), site});
  }
  std::stable_sort(sites.begin(), sites.end(), [&](const Site& a, const Site& b) {
    return order.Of(*a.row) > order.Of(*b.row);
  });
  return sites;
}

}  // namespace

std::string SitesSection(const ReportData& data, const ReportOptions& options) {
  const std::vector<Site> sites = SitesBy(data.rows, options.order);
  TextTable table({"function", "called from", ">calls", ">mean time", ">max [rank]", ">bytes"});
  for (size_t i = 0; i < std::min(sites.size(), options.top); ++i) {
    const auto& [about, figures] = *sites[i].row;
    table.Add({sites[i].function, PlaceOfSite(about), FormatCount(figures[kCalls].total),
               MeanTime(figures[kTime], data.rows.ranks()), MaxTime(figures[kTime]),
               BytesOrDash(Order::Bytes().Of(*sites[i].row))});
  }
  return Titled("CALL SITES", table, sites.size());
}

std::string ComputeSection(const ReportData& data, const ReportOptions& options) {
  std::vector<Site> sites = SitesBy(data.rows, {{kLeadTime}});
  uint64_t all = 0;
  for (const Site& site : sites) all += site.row->figures[kLeadTime].total;
  std::erase_if(
      sites, [all](const Site& site) { return site.row->figures[kLeadTime].total <= all / 200; });
  TextTable table({"leading up to", "called from", ">share", ">min [rank]", ">max [rank]"});
  for (size_t i = 0; i < std::min(sites.size(), options.top); ++i) {
    const auto& [about, figures] = *sites[i].row;
    table.Add({sites[i].function, PlaceOfSite(about),
               FormatShare(figures[kLeadTime].total, WholeTime(data.rows)),
               MinTime(figures, kLeadTime, data.rows.ranks()), MaxTime(figures[kLeadTime])});
  }
  return Titled("OUTSIDE MPI: the time from one MPI call to the next, by the call that ends it",
                table, sites.size());
}

}  // namespace ranktap::cli
