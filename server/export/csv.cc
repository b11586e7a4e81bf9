#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "server/export/flat.h"
#include "server/export/formats.h"
#include "server/export/records.h"

namespace ranktap::exporting {

absl::Status WriteCsv(Source& source, const std::string& table) {
  std::vector<FlatTable> tables = FlatTables();
  tables.emplace_back("job", JobFields(), [](Source& job, auto visit) { return visit(job.job()); });
  const auto found = std::ranges::find(tables, table.empty() ? "calls" : table, &FlatTable::name);
  if (found == tables.end()) {
    const auto name = [](std::string* text, const FlatTable& each) { *text += each.name; };
    return absl::InvalidArgumentError(
        absl::StrCat("table: \"", table, "\" is not one of: ", absl::StrJoin(tables, ", ", name)));
  }
  std::string& text = source.text();
  text = absl::StrJoin(found->columns, ",") + "\n";
  return found->for_each(source, [&](FlatTable::Row row) {
    for (const Cell& cell : row) {
      cell.AppendCsv(text);
      text += ',';
    }
    text.back() = '\n';
    return absl::OkStatus();
  });
}

}  // namespace ranktap::exporting
