#include <utility>

#include "absl/strings/str_cat.h"
#include "core/status.h"
#include "server/export/flat.h"
#include "server/export/formats.h"
#include "server/query/queries.h"
#include "server/store/snapshots.h"

namespace ranktap::exporting {
namespace {

constexpr int kVersion = 1;
constexpr size_t kPieceBytes = 256 << 10;

// For a table that is the job's, and not its ranks'.
void AppendTable(const char* name, const auto& items, auto record_of, std::string& text) {
  absl::StrAppend(&text, ",\n\"", name, "\":[");
  const char* separator = "\n";
  for (const auto& item : items)
    absl::StrAppend(&text, std::exchange(separator, ",\n"), record_of(item).dump());
  text += "]";
}

}  // namespace

absl::Status WriteJson(store::Store& store, const v1::Job& job, const Sink& sink) {
  std::string text = absl::StrCat("{\"version\":", kVersion, ",\n\"job\":", JobRecord(job).dump());
  ASSIGN_OR_RETURN(const store::Placement placement, store::Placement::Of(store, job));
  store::Paths paths;
  for (const FlatTable& table : FlatTables()) {
    absl::StrAppend(&text, ",\n\"", table.name, "\":[");
    const char* separator = "\n";
    RETURN_IF_ERROR(store::ForEachProfile(
        store, job.id(), paths, [&](const v1::Rank& rank, const Profile& profile) {
          for (const Record& record : table.rows_of({rank, profile, paths, placement})) {
            absl::StrAppend(&text, std::exchange(separator, ",\n"), record.dump());
            if (text.size() >= kPieceBytes) RETURN_IF_ERROR(sink(std::exchange(text, {})));
          }
          return absl::OkStatus();
        }));
    text += "]";
  }
  RETURN_IF_ERROR(store.Transact([&](store::Tables& tables) {
    AppendTable("events", tables.ListEvents(job.id(), INT64_MIN, INT64_MIN, INT32_MAX), EventRecord,
                text);
    return absl::OkStatus();
  }));
  ASSIGN_OR_RETURN(const auto efficiencies, query::EfficienciesOf(store, job, 0));
  AppendTable(
      "efficiencies", efficiencies,
      [](const auto& region) { return EfficiencyRecord(region.path(), region.efficiency()); },
      text);
  AppendTable(
      "late_arrivals", job.waiting().charges(),
      [](const v1::Waiting::Charge& charge) {
        return Record{{"rank", charge.rank()},
                      {"waiting_seconds", static_cast<double>(charge.waiting_ns()) / 1e9}};
      },
      text);
  ASSIGN_OR_RETURN(const std::vector<v1::Finding> findings, query::FindingsOf(store, job));
  AppendTable("findings", findings, FindingRecord, text);
  text += "}\n";
  for (size_t at = 0; at < text.size(); at += kPieceBytes)
    RETURN_IF_ERROR(sink(text.substr(at, kPieceBytes)));
  return absl::OkStatus();
}

}  // namespace ranktap::exporting
