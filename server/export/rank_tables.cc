#include <algorithm>

#include "absl/strings/ascii.h"
#include "core/model/column.h"
#include "core/os/status.h"
#include "core/text/text.h"
#include "core/wire/observed.h"
#include "server/export/flat.h"
#include "server/export/records.h"

namespace ranktap::exporting {
namespace {

// One row of a rank's profile; or, with no label, its vitals or what it sent to one peer.
struct RankRow {
  const v1::Rank& rank;
  const Figures& figures;
  const Label* label = nullptr;
  int64_t index = 0;
  std::optional<bool> is_on_node;
};

using RankFields = Fields<RankRow>;
using RankVisitor = absl::FunctionRef<absl::Status(const RankRow&)>;

auto RowsOf(v1::Kind kind, bool (*is_wanted)(const Label&)) {
  return [=](Source& source, RankVisitor visit) {
    RETURN_IF_ERROR(source.LoadPaths());
    const bool has_any = std::ranges::any_of(source.paths(), [&](const auto& entry) {
      return entry.second.kind() == kind && is_wanted(source.LabelOf(entry.first));
    });
    if (!has_any) return absl::OkStatus();
    return source.ForEachRank({&kind, 1}, [&](const v1::Rank& rank, const Profile& profile) {
      for (const auto& [key, figures] : profile.rows()) {
        if (const Label& label = source.LabelOf(key.path); is_wanted(label))
          RETURN_IF_ERROR(visit({rank, figures, &label, key.index}));
      }
      return absl::OkStatus();
    });
  };
}

absl::Status EachRank(Source& source, RankVisitor visit) {
  return source.ForEachRank({}, [&](const v1::Rank& rank, const Profile& /*none*/) {
    return visit({rank, Decode(rank.totals())});
  });
}

auto EachPeer(v1::Kind kind) {
  return [kind](Source& source, RankVisitor visit) -> absl::Status {
    RETURN_IF_ERROR(source.LoadPaths());
    if (std::ranges::none_of(source.paths(),
                             [&](const auto& entry) { return entry.second.kind() == kind; }))
      return absl::OkStatus();
    ASSIGN_OR_RETURN(const auto placement, store::Placement::Of(source.store(), source.job()));
    return source.ForEachRank({&kind, 1}, [&](const v1::Rank& rank, const Profile& profile) {
      for (const auto& [peer, figures] : store::SentByPeer(profile, source.paths(), 0, kind))
        RETURN_IF_ERROR(
            visit({rank, figures, nullptr, peer, placement.ShareNode(rank.rank(), peer)}));
      return absl::OkStatus();
    });
  };
}

bool IsOfRun(const Label& label) { return label.is_plain(); }
bool IsOfEpoch(const Label& label) { return !label.epoch.empty() && label.profiler.empty(); }
bool IsOfProfiler(const Label& label) { return !label.profiler.empty(); }
bool IsWholeInRun(const Label& label) { return label.is_top() && IsOfRun(label); }
bool IsWholeInEpoch(const Label& label) { return label.is_top() && IsOfEpoch(label); }

// The label so many steps up. A sender may have left one out.
const Label& Above(const RankRow& row, int steps) {
  static const auto& none = *new Label;
  const Label* label = row.label;
  for (; steps > 0 && label != nullptr; --steps) label = label->parent;
  return label == nullptr ? none : *label;
}

Field<RankRow> CountField(const std::string& name, Metric metric) {
  return {name, [metric](const RankRow& row) { return Cell(row.figures[metric]); }};
}

Field<RankRow> TimeField(const std::string& name, Metric metric) {
  return {name, [metric](const RankRow& row) { return Cell(Seconds(row.figures[metric])); }};
}

Field<RankRow> FunctionField(int steps_up) {
  return {"function", [steps_up](const RankRow& row) { return Cell(Above(row, steps_up).name); }};
}

RankFields TrafficFields() {
  RankFields fields;
  for (Metric metric : kTrafficMetrics) fields.push_back(CountField(NameOf(metric), metric));
  return fields;
}

// The same fields, but null for the ranks of which they are not known.
RankFields Unless(bool (*is_unknown)(const v1::Rank&), RankFields fields) {
  for (Field<RankRow>& field : fields)
    field.of = [is_unknown, of = field.of](const RankRow& row) {
      return is_unknown(row.rank) ? Cell() : of(row);
    };
  return fields;
}

RankFields RankItself() {
  const auto is_observed = [](const v1::Rank& rank) { return rank.is_observed(); };
  return RankFields{
             RANKTAP_FIELD("node", it.rank.node()),
             RANKTAP_FIELD("pid", it.rank.pid()),
             RANKTAP_FIELD("state", absl::AsciiStrToLower(v1::Rank::State_Name(it.rank.state()))),
             RANKTAP_FIELD("ending", it.rank.ending()),
             RANKTAP_FIELD("as_of", TimeText(it.rank.read_time())),
             TimeField("seconds", kTime)} +
         Unless(IsUnread, {TimeField("mpi_seconds", kMpiTime), TimeField("io_seconds", kIoTime)}) +
         RankFields{TimeField("cpu_seconds", kCpuTime), TimeField("queue_seconds", kQueueTime),
                    TimeField("tree_seconds", kTreeTime), CountField("peak_rss_bytes", kPeakRss)} +
         Unless(is_observed, TrafficFields()) +
         RankFields{RANKTAP_FIELD("notices", ListOf(it.rank.notices())),
                    TimeField("suspended_seconds", kSuspendedTime)} +
         Unless(is_observed, {TimeField("polling_seconds", kPollingTime)}) +
         RankFields{RANKTAP_FIELD("is_observed", it.rank.is_observed()),
                    RANKTAP_FIELD("cores", it.rank.resources().cores()),
                    RANKTAP_FIELD("threads", it.rank.resources().threads()),
                    RANKTAP_FIELD("cpu_model", it.rank.resources().cpu_model())} +
         Unless([](const v1::Rank& rank) { return rank.resources().working_threads() == 0; },
                {RANKTAP_FIELD("working_threads", it.rank.resources().working_threads()),
                 CountField("process_read_bytes", kProcessReadBytes),
                 CountField("process_written_bytes", kProcessWrittenBytes),
                 CountField("process_io_calls", kProcessIoCalls)});
}

// Gauges that were not read are null.
RankFields RegionFields() {
  const auto derived = [](const char* name) {
    return [column = Column{FigureNamed(name), Statistic::kSum}](const Figures& figures) {
      return column.Of(Spreads::Of(0, figures), 1);
    };
  };
  RankFields fields = RankFields{RANKTAP_FIELD("path", it.label->regions),
                                 CountField("calls", kCalls),
                                 {"open_calls",
                                  [of = derived("open_calls")](const RankRow& row) {
                                    return Cell(static_cast<uint64_t>(of(row.figures)));
                                  }},
                                 TimeField("inclusive_seconds", kTime),
                                 TimeField("exclusive_seconds", kSelfTime),
                                 TimeField("mpi_seconds", kMpiTime),
                                 TimeField("io_seconds", kIoTime)} +
                      TrafficFields();
  for (const char* name : {"shortest_call", "longest_call", "mean_call", "call_deviation"}) {
    fields.push_back({std::string(name) + "_seconds", [of = derived(name)](const RankRow& row) {
                        return row.figures[kEndedCalls] == 0 ? Cell() : Cell(of(row.figures) / 1e9);
                      }});
  }
  for (Metric metric : kGaugeMetrics) {
    fields.push_back(
        {metric == kCpuTime ? "cpu_seconds" : NameOf(metric), [metric](const RankRow& row) {
           const double number = row.figures.Number(metric) / (metric == kCpuTime ? 1e9 : 1);
           return If(number != 0, number);
         }});
  }
  return fields;
}

RankFields CallFields(int steps_up) {
  return RankFields{FunctionField(steps_up), CountField("calls", kCalls),
                    TimeField("seconds", kTime)} +
         TrafficFields();
}

RankFields SourceFields() {
  return {RANKTAP_FIELD("offset", it.label->path.source().offset()),
          RANKTAP_FIELD("symbol", it.label->path.source().symbol()),
          RANKTAP_FIELD("file", it.label->path.source().file()),
          RANKTAP_FIELD("line", it.label->path.source().line())};
}

RankFields BucketFields(const std::string& unit) {
  const auto below = [](const RankRow& row) {
    return uint64_t{1} << std::clamp<int64_t>(row.index, 0, 63);
  };
  return {FunctionField(1),
          {"from_" + unit, [below](const RankRow& row) { return Cell(below(row) / 2); }},
          {"below_" + unit, [below](const RankRow& row) { return Cell(below(row)); }},
          CountField("count", kCalls)};
}

}  // namespace

std::vector<FlatTable> RankTables(const v1::Job& job) {
  const RankFields rank = {RANKTAP_FIELD("rank", it.rank.rank())};
  const RankFields in_epoch = rank + RankFields{RANKTAP_FIELD("epoch", it.label->epoch)};
  const RankFields sends = {RANKTAP_FIELD("peer", it.index), CountField("messages", kSentMessages),
                            CountField("bytes", kSentBytes)};
  const RankFields site = {TimeField("lead_seconds", kLeadTime),
                           RANKTAP_FIELD("module", it.label->name)};
  const RankFields site_above = {FunctionField(2), RANKTAP_FIELD("module", Above(it, 1).name),
                                 RANKTAP_FIELD("offset", Above(it, 1).path.source().offset())};
  const RankFields communicator = {RANKTAP_FIELD("name", it.label->name),
                                   RANKTAP_FIELD("size", it.index), CountField("calls", kCalls),
                                   TimeField("seconds", kTime)};
  const RankFields epoch = {CountField("visits", kCalls), TimeField("seconds", kTime),
                            TimeField("mpi_seconds", kMpiTime), TimeField("io_seconds", kIoTime)};
  // JSON has no number for NaN or infinity, so those are null, and only the text tells.
  const RankFields value = {RANKTAP_FIELD("name", it.label->name),
                            RANKTAP_FIELD("value", it.figures.Number(kValue)),
                            RANKTAP_FIELD("text", FormatNumber(it.figures.Number(kValue))),
                            CountField("updates", kCalls)};
  RankFields target = {RANKTAP_FIELD("target", it.index)};
  for (Metric metric : {kSentBytes, kReceivedBytes, kSentMessages, kReceivedMessages})
    target.push_back(CountField(NameOf(metric), metric));
  const RankFields on_node = {RANKTAP_FIELD("on_node", it.is_on_node)};
  const RankFields profiler = {RANKTAP_FIELD("profiler", it.label->profiler)};
  const RankFields file = {RANKTAP_FIELD("path", it.label->name), TimeField("seconds", kTime)};
  const RankFields thread = {RANKTAP_FIELD("thread", it.index), TimeField("cpu_seconds", kCpuTime),
                             TimeField("useful_seconds", kUsefulTime)};
  const RankFields idle = {RANKTAP_FIELD("function", it.label->name),
                           RANKTAP_FIELD("is_serial", it.index == kInSerialCode),
                           TimeField("seconds", kTime)};
  return {
      {"ranks", WithAddedMetrics(rank + RankItself(), job), EachRank},
      {"regions", rank + RegionFields(), RowsOf(v1::KIND_REGION, IsOfRun)},
      {"calls", rank + CallFields(0), RowsOf(v1::KIND_FUNCTION, IsWholeInRun)},
      {"sites", rank + CallFields(1) + site + SourceFields(), RowsOf(v1::KIND_SITE, IsOfRun)},
      {"peers", rank + sends + on_node, EachPeer(v1::KIND_PEERS)},
      {"site_peers", rank + site_above + sends, RowsOf(v1::KIND_PEERS, IsOfRun)},
      {"sizes", rank + BucketFields("bytes"), RowsOf(v1::KIND_SIZES, IsOfRun)},
      {"durations", rank + BucketFields("ns"), RowsOf(v1::KIND_DURATIONS, IsOfRun)},
      {"communicators", rank + communicator + SourceFields(),
       RowsOf(v1::KIND_COMMUNICATOR, IsOfRun)},
      {"epochs", in_epoch + epoch + TrafficFields(), RowsOf(v1::KIND_EPOCH, IsOfEpoch)},
      {"epoch_regions", in_epoch + RegionFields(), RowsOf(v1::KIND_REGION, IsOfEpoch)},
      {"epoch_calls", in_epoch + CallFields(0), RowsOf(v1::KIND_FUNCTION, IsWholeInEpoch)},
      {"profiler_regions", in_epoch + profiler + RegionFields(),
       RowsOf(v1::KIND_REGION, IsOfProfiler)},
      {"values", rank + value, RowsOf(v1::KIND_VALUE, IsOfRun)},
      {"targets", rank + target + on_node, EachPeer(v1::KIND_TARGETS)},
      {"account", rank + AccountFields<RankRow>(""), EachRank},
      {"files", rank + file, RowsOf(v1::KIND_FILE, IsOfRun)},
      {"threads", rank + thread, RowsOf(v1::KIND_THREAD, IsOfRun)},
      {"idle_threads", rank + idle, RowsOf(v1::KIND_IDLE_THREADS, IsOfRun)},
  };
}

}  // namespace ranktap::exporting
