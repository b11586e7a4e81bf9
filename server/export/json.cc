#include <utility>

#include "absl/strings/str_cat.h"
#include "core/os/status.h"
#include "server/export/flat.h"
#include "server/export/formats.h"
#include "server/export/records.h"

namespace ranktap::exporting {

absl::Status WriteJson(Source& source, const std::string& /*table*/) {
  constexpr int kVersion = 1;
  std::string& text = source.text();
  absl::StrAppend(&text, "{\"version\":", kVersion, ",\n\"job\":", JobRecord(source.job()).dump());
  const std::vector<FlatTable> tables = FlatTables(source.job());
  const auto others = static_cast<double>(tables.size() - 1);
  double done = 0;
  for (const FlatTable& table : tables) {
    // Regions are most of nearly any large job.
    const double share = table.name == std::string_view("regions") ? 0.6 : 0.4 / others;
    source.BeginStage(done, done + share);
    done += share;
    std::vector<std::string> keys;
    keys.reserve(table.columns.size());
    for (const std::string& column : table.columns)
      keys.push_back(absl::StrCat(keys.empty() ? "{\"" : ",\"", column, "\":"));
    absl::StrAppend(&text, ",\n\"", table.name, "\":[");
    const char* separator = "\n";
    RETURN_IF_ERROR(table.for_each(source, [&](FlatTable::Row row) {
      text += std::exchange(separator, ",\n");
      for (size_t i = 0; i < row.size(); ++i) row[i].AppendJson(text += keys[i]);
      text += '}';
      return absl::OkStatus();
    }));
    text += "]";
  }
  text += "}\n";
  return absl::OkStatus();
}

}  // namespace ranktap::exporting
