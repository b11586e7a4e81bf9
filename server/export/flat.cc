#include "server/export/flat.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "core/clock.h"
#include "core/codec.h"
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

// One record, with the rank first, for each row of the kind that `fill` accepts.
template <class Fill>
std::vector<Record> RowsOfKind(const RankData& data, v1::Kind kind, Fill fill) {
  std::vector<Record> records;
  for (const auto& [key, figures] : data.profile.rows()) {
    const v1::Path& path = PathOf(data.paths, key.path);
    if (path.kind() != kind) continue;
    if (Record record = {{"rank", data.rank.rank()}};
        fill(RowData{path, key.index, figures}, record))
      records.push_back(std::move(record));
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
                   {"tree_seconds", Seconds(totals[kTreeTime])},
                   {"peak_rss_bytes", totals[kPeakRss]}};
  AddTraffic(totals, record);
  record["notices"] = std::vector<std::string>(rank.notices().begin(), rank.notices().end());
  return {std::move(record)};
}

std::vector<Record> Regions(const RankData& data) {
  return RowsOfKind(data, v1::KIND_REGION, [&](const RowData& row, Record& record) {
    std::vector<std::string> names;
    for (const v1::Path* step = &row.path; step->parent() != 0;
         step = &PathOf(data.paths, step->parent())) {
      names.push_back(ValidUtf8(step->name()));
    }
    std::reverse(names.begin(), names.end());
    record["path"] = std::move(names);
    record["calls"] = row.figures[kCalls];
    record["inclusive_seconds"] = Seconds(row.figures[kTime]);
    record["exclusive_seconds"] = Seconds(row.figures[kSelfTime]);
    record["mpi_seconds"] = Seconds(row.figures[kMpiTime]);
    record["io_seconds"] = Seconds(row.figures[kIoTime]);
    AddTraffic(row.figures, record);
    return true;
  });
}

std::vector<Record> Calls(const RankData& data) {
  return RowsOfKind(data, v1::KIND_FUNCTION, [](const RowData& row, Record& record) {
    AddCalls(row.path, row.figures, record);
    return row.path.parent() == 0;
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

Record JobRecord(const v1::Job& job) {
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
          {"windows_by_tree", job.windows_by_tree()},
          {"windows_straight", job.windows_straight()}};
}

const std::vector<FlatTable>& FlatTables() {
  static const auto& tables =
      *new std::vector<FlatTable>{{"ranks", Ranks},
                                  {"regions", Regions},
                                  {"calls", Calls},
                                  {"sites", Sites},
                                  {"peers", Peers},
                                  {"site_peers", SitePeers},
                                  {"sizes", Histogram<v1::KIND_SIZES>},
                                  {"durations", Histogram<v1::KIND_DURATIONS>},
                                  {"communicators", Communicators}};
  return tables;
}

}  // namespace ranktap::exporting
