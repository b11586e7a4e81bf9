// A job as flat tables that load straight into a data frame. The CSV and JSON exports write them,
// and docs/formats.md lists their columns.

#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "server/export/cell.h"
#include "server/export/source.h"

namespace ranktap::exporting {

struct FlatTable {
  using Row = std::span<const Cell>;
  using Visitor = absl::FunctionRef<absl::Status(Row)>;

  // `for_each(source, visit)` must call `visit` with each Item.
  template <class Item, class ForEach>
  FlatTable(const char* name, Fields<Item> fields, ForEach for_each) : name(name) {
    for (const Field<Item>& field : fields) columns.push_back(field.name);
    this->for_each = [fields = std::move(fields), for_each](Source& source, Visitor visit) {
      std::vector<Cell> row(fields.size());
      return for_each(source, [&](const Item& item) {
        for (size_t i = 0; i < row.size(); ++i) row[i] = fields[i].of(item);
        return visit(row);
      });
    };
  }

  const char* name;
  std::vector<std::string> columns;
  std::function<absl::Status(Source&, Visitor)> for_each;
};

// Those with rows for each rank, and those of the job as a whole.
std::vector<FlatTable> RankTables();
std::vector<FlatTable> JobTables();

inline std::vector<FlatTable> FlatTables() {
  std::vector<FlatTable> tables = RankTables();
  for (FlatTable& table : JobTables()) tables.push_back(std::move(table));
  return tables;
}

}  // namespace ranktap::exporting
