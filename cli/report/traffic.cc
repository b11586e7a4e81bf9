#include "absl/strings/str_cat.h"
#include "cli/report/sections.h"
#include "core/text/text.h"

namespace ranktap::cli {

std::string PeersSection(const ReportData& data, const ReportOptions& /*options*/) {
  const v1::Traffic& traffic = data.traffic;
  TextTable table({">from", ">to", ">messages", ">bytes", ">mean size"});
  for (const v1::Traffic::Pair& pair : traffic.pairs()) {
    table.Add({absl::StrCat(pair.rank()), pair.peer() < 0 ? "outside" : absl::StrCat(pair.peer()),
               FormatCount(pair.messages()), FormatBytes(pair.bytes()),
               FormatBytes(pair.bytes() / std::max<uint64_t>(pair.messages(), 1))});
  }
  std::string title =
      absl::StrCat("PEERS: ", FormatBytes(traffic.bytes()), " in ",
                   Plural(traffic.messages(), "point-to-point message"), "; ",
                   FormatShare(traffic.on_node_bytes(), traffic.bytes()), " stayed on a node");
  if (traffic.unplaced_bytes() > 0)
    absl::StrAppend(&title, ", and ", FormatShare(traffic.unplaced_bytes(), traffic.bytes()),
                    " went to unmeasured ranks");
  return Titled(title, table, traffic.pair_count());
}

std::string CommunicatorsSection(const ReportData& data, const ReportOptions& options) {
  const auto communicators = data.rows.Children(data.rows.top(), v1::KIND_COMMUNICATOR);
  TextTable table({"name or origin", ">size", ">calls", ">mean time", ">max [rank]"});
  for (size_t i = 0; i < std::min(communicators.size(), options.top); ++i) {
    const auto& [about, figures] = *communicators[i];
    table.Add({about.has_source() ? absl::StrCat(about.name(), " at ", PlaceOf(about.source(), ""))
                                  : about.name(),
               FormatCount(about.index()), FormatCount(figures[kCalls].total),
               MeanTime(figures[kTime], about.ranks()), MaxTime(figures[kTime])});
  }
  return Titled("COMMUNICATORS: times are per rank that uses one", table, communicators.size());
}

}  // namespace ranktap::cli
