// A job as flat tables that load straight into a data frame. The CSV and JSON exports write them,
// and docs/formats.md lists their columns.

#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "core/wire/account.h"
#include "core/wire/metric_names.h"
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

// For a table whose items have `figures`: adds a column for each metric that the job's sources
// added.
template <class Item>
Fields<Item> WithAddedMetrics(Fields<Item> fields, const v1::Job& job) {
  for (Metric metric : AddedMetricsOf(job.totals())) {
    if (std::ranges::count(fields, NameOf(metric), &Field<Item>::name) == 0)
      fields.push_back(
          {NameOf(metric), [metric](const Item& it) { return Cell(it.figures[metric]); }});
  }
  return fields;
}

// For the same: a column for each part of the account, which is null where there is none.
template <class Item>
Fields<Item> AccountFields(const std::string& prefix) {
  Fields<Item> fields;
  for (Account::Part part : Account::kParts)
    fields.push_back({prefix + Account::NamesOf(part).field + "_seconds", [part](const Item& it) {
                        const std::optional<Account> account = Account::Of(it.figures);
                        return account ? Cell(account->ns(part) / 1e9) : Cell();
                      }});
  return fields;
}

// Those with rows for each rank, and those of the job as a whole.
std::vector<FlatTable> RankTables(const v1::Job& job);
std::vector<FlatTable> JobTables(const v1::Job& job);

inline std::vector<FlatTable> FlatTables(const v1::Job& job) {
  std::vector<FlatTable> tables = RankTables(job);
  for (FlatTable& table : JobTables(job)) tables.push_back(std::move(table));
  return tables;
}

}  // namespace ranktap::exporting
