
#include "absl/strings/str_join.h"
#include "server/export/flat.h"
#include "server/export/formats.h"
#include "server/export/records.h"

namespace ranktap::exporting {

namespace {

std::vector<FlatTable> FlatTablesAndJob(const v1::Job& described) {
  std::vector<FlatTable> tables = FlatTables(described);
  tables.emplace_back("job", JobFields(), [](Source& job, auto visit) { return visit(job.job()); });
  return tables;
}

}  // namespace

std::vector<std::string> CsvTables() {
  std::vector<std::string> names;
  for (const FlatTable& table : FlatTablesAndJob({})) names.emplace_back(table.name);
  return names;
}

absl::Status WriteCsv(Source& source, const std::string& table) {
  const std::vector<FlatTable> tables = FlatTablesAndJob(source.job());
  const auto found = std::ranges::find(tables, table.empty() ? "calls" : table, &FlatTable::name);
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
