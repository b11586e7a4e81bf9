#include "server/export/flat.h"

#include <algorithm>
#include <map>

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
  for (Metric metric : {kSentBytes, kReceivedBytes, kSentMessages, kReceivedMessages}) {
    record[std::string(kMetrics[metric].name)] = figures[metric];
  }
}

// One record, with the rank first, for each row of the kind that `fill` accepts.
template <class Fill>
std::vector<Record> RowsOfKind(const RankData& data, v1::Kind kind, Fill fill) {
  std::vector<Record> records;
  for (const auto& [key, figures] : data.profile.rows()) {
    const v1::Path& path = PathOf(data.paths, key.path);
    if (path.kind() != kind) continue;
    if (Record record = {{"rank", data.rank.rank()}}; fill(path, figures, record))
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
                   {"cpu_seconds", Seconds(totals[kCpuTime])},
                   {"tree_seconds", Seconds(totals[kTreeTime])},
                   {"peak_rss_bytes", totals[kPeakRss]}};
  AddTraffic(totals, record);
  record["notices"] = std::vector<std::string>(rank.notices().begin(), rank.notices().end());
  return {std::move(record)};
}

std::vector<Record> Regions(const RankData& data) {
  return RowsOfKind(data, v1::KIND_REGION,
                    [&](const v1::Path& path, const Figures& figures, Record& record) {
                      std::vector<std::string> names;
                      for (const v1::Path* step = &path; step->parent() != 0;
                           step = &PathOf(data.paths, step->parent())) {
                        names.push_back(ValidUtf8(step->name()));
                      }
                      std::reverse(names.begin(), names.end());
                      record["path"] = std::move(names);
                      record["calls"] = figures[kCalls];
                      record["inclusive_seconds"] = Seconds(figures[kTime]);
                      record["exclusive_seconds"] = Seconds(figures[kSelfTime]);
                      record["mpi_seconds"] = Seconds(figures[kMpiTime]);
                      AddTraffic(figures, record);
                      return true;
                    });
}

std::vector<Record> Calls(const RankData& data) {
  return RowsOfKind(data, v1::KIND_FUNCTION,
                    [](const v1::Path& path, const Figures& figures, Record& record) {
                      AddCalls(path, figures, record);
                      return path.parent() == 0;
                    });
}

std::vector<Record> Sites(const RankData& data) {
  return RowsOfKind(data, v1::KIND_SITE,
                    [&](const v1::Path& path, const Figures& figures, Record& record) {
                      AddCalls(PathOf(data.paths, path.parent()), figures, record);
                      record["module"] = ValidUtf8(path.name());
                      record["offset"] = path.source().offset();
                      record["symbol"] = path.source().symbol();
                      record["file"] = path.source().file();
                      record["line"] = path.source().line();
                      return true;
                    });
}

std::vector<Record> Peers(const RankData& data) {
  std::map<int64_t, Figures> peers;
  for (const auto& [key, figures] : data.profile.rows()) {
    if (PathOf(data.paths, key.path).kind() == v1::KIND_PEERS) peers[key.index].Merge(figures);
  }
  std::vector<Record> records;
  records.reserve(peers.size());
  for (const auto& [peer, figures] : peers) {
    records.push_back({{"rank", data.rank.rank()},
                       {"peer", peer},
                       {"messages", figures[kSentMessages]},
                       {"bytes", figures[kSentBytes]}});
  }
  return records;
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
  static const auto& tables = *new std::vector<FlatTable>{
      {"ranks", Ranks}, {"regions", Regions}, {"calls", Calls}, {"sites", Sites}, {"peers", Peers}};
  return tables;
}

}  // namespace ranktap::exporting
