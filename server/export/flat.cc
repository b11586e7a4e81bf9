#include "server/export/flat.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/clock.h"
#include "core/codec.h"
#include "core/column.h"
#include "core/finding.h"
#include "core/text.h"
#include "server/store/snapshots.h"

namespace ranktap::exporting {
namespace {

using store::PathOf;

double Seconds(uint64_t nanoseconds) { return static_cast<double>(nanoseconds) / 1e9; }

std::string TimeText(const google::protobuf::Timestamp& time) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", FromProto(time), absl::UTCTimeZone());
}

void AddTraffic(const Figures& figures, Record& record) {
  for (Metric metric : kTrafficMetrics) {
    record[std::string(kMetrics[metric].name)] = figures[metric];
  }
}

struct RowData {
  const v1::Path& path;
  int64_t index;
  const Figures& figures;
};

// The names of the steps of one kind from the top down to `id`.
std::vector<std::string> NamesTo(uint64_t id, v1::Kind kind, const store::Paths& paths) {
  std::vector<std::string> names;
  for (; id != 0; id = PathOf(paths, id).parent()) {
    const v1::Path& step = PathOf(paths, id);
    if (step.kind() == kind && !step.name().empty()) names.push_back(ValidUtf8(step.name()));
  }
  std::reverse(names.begin(), names.end());
  return names;
}

enum class Span : uint8_t { kRun, kEpochs, kBoth };

// One record for each row of the kind that `fill` accepts: the rank, any epoch, and then the rest.
template <class Fill>
std::vector<Record> RowsOfKind(const RankData& data, v1::Kind kind, Fill fill,
                               Span span = Span::kRun) {
  std::vector<Record> records;
  for (const auto& [key, figures] : data.profile.rows()) {
    const v1::Path& path = PathOf(data.paths, key.path);
    if (path.kind() != kind) continue;
    const std::vector<std::string> epoch = NamesTo(key.path, v1::KIND_EPOCH, data.paths);
    if (span == (epoch.empty() ? Span::kEpochs : Span::kRun)) continue;
    Record record = {{"rank", data.rank.rank()}};
    if (span != Span::kRun) record["epoch"] = epoch;
    if (fill(RowData{path, key.index, figures}, record)) records.push_back(std::move(record));
  }
  return records;
}

void AddCalls(const v1::Path& function, const Figures& figures, Record& record) {
  record["function"] = ValidUtf8(function.name());
  record["calls"] = figures[kCalls];
  record["seconds"] = Seconds(figures[kTime]);
  AddTraffic(figures, record);
}

std::vector<Record> Ranks(const RankData& data) {
  const v1::Rank& rank = data.rank;
  const Figures totals = Decode(rank.totals());
  Record record = {{"rank", rank.rank()},
                   {"node", rank.node()},
                   {"pid", rank.pid()},
                   {"state", absl::AsciiStrToLower(v1::Rank::State_Name(rank.state()))},
                   {"ending", rank.ending()},
                   {"as_of", TimeText(rank.read_time())},
                   {"seconds", Seconds(totals[kTime])},
                   {"mpi_seconds", Seconds(totals[kMpiTime])},
                   {"io_seconds", Seconds(totals[kIoTime])},
                   {"cpu_seconds", Seconds(totals[kCpuTime])},
                   {"queue_seconds", Seconds(totals[kQueueTime])},
                   {"tree_seconds", Seconds(totals[kTreeTime])},
                   {"peak_rss_bytes", totals[kPeakRss]}};
  AddTraffic(totals, record);
  record["notices"] = std::vector<std::string>(rank.notices().begin(), rank.notices().end());
  return {std::move(record)};
}

// Gauges that were not read are null.
void AddRegion(const RankData& data, const RowData& row, Record& record) {
  const Spreads spreads = Spreads::Of(0, row.figures);
  const auto figure = [&](const char* name) {
    return Column{FigureNamed(name), Statistic::kSum}.Of(spreads, 1);
  };
  record["path"] = NamesTo(row.path.id(), v1::KIND_REGION, data.paths);
  record["calls"] = row.figures[kCalls];
  record["open_calls"] = static_cast<uint64_t>(figure("open_calls"));
  record["inclusive_seconds"] = Seconds(row.figures[kTime]);
  record["exclusive_seconds"] = Seconds(row.figures[kSelfTime]);
  record["mpi_seconds"] = Seconds(row.figures[kMpiTime]);
  record["io_seconds"] = Seconds(row.figures[kIoTime]);
  AddTraffic(row.figures, record);
  for (const char* name : {"shortest_call", "longest_call", "mean_call", "call_deviation"})
    record[absl::StrCat(name, "_seconds")] =
        row.figures[kEndedCalls] == 0 ? Record() : Record(figure(name) / 1e9);
  for (Metric metric : kGaugeMetrics) {
    const double number = row.figures.Number(metric) / (metric == kCpuTime ? 1e9 : 1);
    record[metric == kCpuTime ? "cpu_seconds" : std::string(kMetrics[metric].name)] =
        number == 0 ? Record() : Record(number);
  }
}

template <Span kSpan>
std::vector<Record> Regions(const RankData& data) {
  const auto fill = [&](const RowData& row, Record& record) {
    if (!NamesTo(row.path.id(), v1::KIND_PROFILER, data.paths).empty()) return false;
    AddRegion(data, row, record);
    return true;
  };
  return RowsOfKind(data, v1::KIND_REGION, fill, kSpan);
}

std::vector<Record> ProfilerRegions(const RankData& data) {
  const auto fill = [&](const RowData& row, Record& record) {
    const std::vector<std::string> profiler = NamesTo(row.path.id(), v1::KIND_PROFILER, data.paths);
    if (profiler.empty()) return false;
    record["profiler"] = profiler.front();
    AddRegion(data, row, record);
    return true;
  };
  return RowsOfKind(data, v1::KIND_REGION, fill, Span::kBoth);
}

template <Span kSpan>
std::vector<Record> Calls(const RankData& data) {
  const auto fill = [&](const RowData& row, Record& record) {
    AddCalls(row.path, row.figures, record);
    return row.path.parent() == store::EpochOf(data.paths, row.path.id());
  };
  return RowsOfKind(data, v1::KIND_FUNCTION, fill, kSpan);
}

std::vector<Record> Epochs(const RankData& data) {
  const auto fill = [](const RowData& row, Record& record) {
    record["visits"] = row.figures[kCalls];
    record["seconds"] = Seconds(row.figures[kTime]);
    record["mpi_seconds"] = Seconds(row.figures[kMpiTime]);
    record["io_seconds"] = Seconds(row.figures[kIoTime]);
    AddTraffic(row.figures, record);
    return true;
  };
  return RowsOfKind(data, v1::KIND_EPOCH, fill, Span::kEpochs);
}

// JSON has no number for NaN or infinity, so those are null, and only the text tells.
std::vector<Record> Values(const RankData& data) {
  return RowsOfKind(data, v1::KIND_VALUE, [](const RowData& row, Record& record) {
    record["name"] = ValidUtf8(row.path.name());
    record["value"] = row.figures.Number(kValue);
    record["text"] = FormatNumber(row.figures.Number(kValue));
    record["updates"] = row.figures[kCalls];
    return true;
  });
}

void AddSource(const v1::Source& source, Record& record) {
  record["offset"] = source.offset();
  record["symbol"] = source.symbol();
  record["file"] = source.file();
  record["line"] = source.line();
}

std::vector<Record> Sites(const RankData& data) {
  return RowsOfKind(data, v1::KIND_SITE, [&](const RowData& row, Record& record) {
    AddCalls(PathOf(data.paths, row.path.parent()), row.figures, record);
    record["lead_seconds"] = Seconds(row.figures[kLeadTime]);
    record["module"] = ValidUtf8(row.path.name());
    AddSource(row.path.source(), record);
    return true;
  });
}

void AddSends(int64_t peer, const Figures& figures, Record& record) {
  record["peer"] = peer;
  record["messages"] = figures[kSentMessages];
  record["bytes"] = figures[kSentBytes];
}

std::vector<Record> Peers(const RankData& data) {
  std::vector<Record> records;
  for (const auto& [peer, figures] : store::SentByPeer(data.profile, data.paths)) {
    Record& record = records.emplace_back(Record{{"rank", data.rank.rank()}});
    AddSends(peer, figures, record);
    const std::optional<bool> on_node = data.placement.ShareNode(data.rank.rank(), peer);
    record["on_node"] = on_node ? Record(*on_node) : Record();
  }
  return records;
}

std::vector<Record> SitePeers(const RankData& data) {
  return RowsOfKind(data, v1::KIND_PEERS, [&](const RowData& row, Record& record) {
    const v1::Path& site = PathOf(data.paths, row.path.parent());
    record["function"] = ValidUtf8(PathOf(data.paths, site.parent()).name());
    record["module"] = ValidUtf8(site.name());
    record["offset"] = site.source().offset();
    AddSends(row.index, row.figures, record);
    return true;
  });
}

template <v1::Kind kKind>
std::vector<Record> Histogram(const RankData& data) {
  return RowsOfKind(data, kKind, [&](const RowData& row, Record& record) {
    const uint64_t below = uint64_t{1} << std::clamp<int64_t>(row.index, 0, 63);
    record["function"] = ValidUtf8(PathOf(data.paths, row.path.parent()).name());
    record[kKind == v1::KIND_SIZES ? "from_bytes" : "from_ns"] = below / 2;
    record[kKind == v1::KIND_SIZES ? "below_bytes" : "below_ns"] = below;
    record["count"] = row.figures[kCalls];
    return true;
  });
}

std::vector<Record> Communicators(const RankData& data) {
  return RowsOfKind(data, v1::KIND_COMMUNICATOR, [](const RowData& row, Record& record) {
    record["name"] = ValidUtf8(row.path.name());
    record["size"] = row.index;
    record["calls"] = row.figures[kCalls];
    record["seconds"] = Seconds(row.figures[kTime]);
    AddSource(row.path.source(), record);
    return true;
  });
}

}  // namespace

Record EventRecord(const v1::Event& event) {
  return {{"kind", absl::AsciiStrToLower(v1::Event::Kind_Name(event.kind()))},
          {"text", event.text()},
          {"seconds", Seconds(event.time_ns())},
          {"rank", event.rank()}};
}

Record FindingRecord(const v1::Finding& finding) {
  return {
      {"id", finding.id()},
      {"kind", KindOf(finding)},
      {"ranks", std::vector<int>(finding.ranks().begin(), finding.ranks().end())},
      {"text", finding.text()},
      {"evidence", std::vector<std::string>(finding.evidence().begin(), finding.evidence().end())},
      {"advice", finding.advice()},
      {"cost_seconds", Seconds(finding.cost_ns())},
      {"began_seconds", Seconds(finding.begin_ns())},
      {"ended_seconds", finding.end_ns() == 0 ? Record() : Record(Seconds(finding.end_ns()))}};
}

Record EfficiencyRecord(const std::string& path, const v1::Efficiency& efficiency) {
  return {{"region", path},
          {"parallel", efficiency.parallel()},
          {"load_balance", efficiency.load_balance()},
          {"balance_within_nodes", efficiency.balance_within_nodes()},
          {"balance_between_nodes", efficiency.balance_between_nodes()},
          {"communication", efficiency.communication()},
          {"imbalance_seconds", Seconds(efficiency.imbalance_ns())}};
}

Record JobRecord(const v1::Job& job) {
  const auto if_sampled = [&](int64_t time) {
    return job.has_waiting() ? Record(Seconds(time)) : Record();
  };
  const v1::Progress& progress = job.progress();
  const auto if_told = [&](double number) {
    return job.has_progress() ? Record(number) : Record();
  };
  return {{"id", job.id()},
          {"name", job.name()},
          {"command", job.command()},
          {"program", job.program()},
          {"user", job.user()},
          {"ranks", job.ranks()},
          {"measured_ranks", job.measured_ranks()},
          {"nodes", job.nodes()},
          {"mpi_library", job.mpi_library()},
          {"scheduler_id", job.scheduler().id()},
          {"array_id", job.scheduler().array_id()},
          {"array_task", job.scheduler().array_task()},
          {"time_limit_seconds", Seconds(job.scheduler().time_limit_ns())},
          {"state", absl::AsciiStrToLower(v1::Job::State_Name(job.state()))},
          {"ending", job.ending()},
          {"verdict", job.verdict()},
          {"started", TimeText(job.start_time())},
          {"seconds", Seconds(job.duration_ns())},
          {"period_seconds", Seconds(job.period_ns())},
          {"progress_done", if_told(progress.done())},
          {"progress_total", if_told(progress.total())},
          {"progress_per_second", if_told(progress.per_second())},
          {"remaining_seconds",
           progress.remaining_ns() > 0 ? Record(Seconds(progress.remaining_ns())) : Record()},
          {"waiting_seconds", if_sampled(job.waiting().waiting_ns())},
          {"transfer_seconds", if_sampled(job.waiting().transfer_ns())},
          {"windows_by_tree", job.windows_by_tree()},
          {"windows_straight", job.windows_straight()}};
}

const std::vector<FlatTable>& FlatTables() {
  static const auto& tables =
      *new std::vector<FlatTable>{{"ranks", Ranks},
                                  {"regions", Regions<Span::kRun>},
                                  {"calls", Calls<Span::kRun>},
                                  {"sites", Sites},
                                  {"peers", Peers},
                                  {"site_peers", SitePeers},
                                  {"sizes", Histogram<v1::KIND_SIZES>},
                                  {"durations", Histogram<v1::KIND_DURATIONS>},
                                  {"communicators", Communicators},
                                  {"epochs", Epochs},
                                  {"epoch_regions", Regions<Span::kEpochs>},
                                  {"epoch_calls", Calls<Span::kEpochs>},
                                  {"profiler_regions", ProfilerRegions},
                                  {"values", Values}};
  return tables;
}

}  // namespace ranktap::exporting
