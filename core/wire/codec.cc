#include "core/wire/codec.h"

#include <algorithm>
#include <bitset>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"

namespace ranktap {
namespace {

constexpr int kMostColumns = 256;

void Append(uint64_t value, v1::Table::Column& column) { column.add_total(value); }
void Append(const Spread& spread, v1::Table::Column& column) {
  column.add_total(spread.total);
  column.add_min(spread.min);
  column.add_max(spread.max);
  column.add_min_rank(spread.min_rank);
  column.add_max_rank(spread.max_rank);
}

template <class Cells>
v1::Table EncodeRows(const Table<Cells>& table) {
  const auto& rows = table.rows();
  v1::Table encoded;
  for (const auto& row : rows) encoded.add_paths(row.key.path);
  if (std::ranges::any_of(rows, [](const auto& row) { return row.key.index != 0; })) {
    for (const auto& row : rows) encoded.add_indexes(row.key.index);
  }
  std::vector<Metric> metrics;
  std::bitset<UINT16_MAX + 1> is_listed;
  for (const auto& row : rows) {
    for (const auto& cell : row.cells.cells()) {
      if (!is_listed[cell.metric]) metrics.push_back(cell.metric);
      is_listed[cell.metric] = true;
    }
  }
  for (Metric metric : InStoredOrder(std::move(metrics))) {
    v1::Table::Column& column = *encoded.add_columns();
    column.set_metric(NameOf(metric));
    column.mutable_total()->Reserve(encoded.paths_size());
    for (const auto& row : rows) Append(row.cells[metric], column);
  }
  return encoded;
}

// A list of a table, which reads as zeros past its end. Protobuf's own access is a call each time.
template <class T>
class List {
 public:
  List(const google::protobuf::RepeatedField<T>& field)
      : data_(field.data()), size_(field.size()) {}
  T operator[](int row) const { return row < size_ ? data_[row] : 0; }

 private:
  const T* data_;
  int size_;
};

struct ColumnReader {
  void Read(int row, Figures& figures) const { figures.Set(metric, total[row]); }
  void Read(int row, Spreads& spreads) const {
    spreads.Set(metric, {total[row], min[row], max[row], min_rank[row], max_rank[row]});
  }

  Metric metric;
  List<uint64_t> total, min, max;
  List<int32_t> min_rank, max_rank;
};

// Asks `is_wanted` of each row's key in turn, and calls `visit` with the key and the cells if it
// is.
template <class Cells>
void ForEachRow(const v1::Table& encoded, auto is_wanted, auto visit) {
  std::vector<ColumnReader> columns;
  for (const v1::Table::Column& column : encoded.columns()) {
    if (const auto metric = DeclareMetric(column.metric()))
      columns.push_back({*metric, column.total(), column.min(), column.max(), column.min_rank(),
                         column.max_rank()});
  }
  const List paths = encoded.paths();
  const List indexes = encoded.indexes();
  const List ranks = encoded.ranks();
  const List lowest_ranks = encoded.lowest_ranks();
  Cells cells;
  for (int row = 0, rows = encoded.paths_size(); row < rows; ++row) {
    const Key key = {paths[row], indexes[row]};
    if (!is_wanted(key)) continue;
    cells.Clear();
    if constexpr (std::is_same_v<Cells, Spreads>) {
      cells.lowest_rank = lowest_ranks[row];
      cells.ranks = ranks[row];
    }
    for (const ColumnReader& column : columns) column.Read(row, cells);
    visit(key, cells);
  }
}

bool AnyPath(uint64_t /*path*/) { return true; }

template <class Cells>
Table<Cells> DecodeRows(const v1::Table& encoded,
                        absl::FunctionRef<bool(uint64_t)> is_wanted = AnyPath) {
  Table<Cells> table;
  ForEachRow<Cells>(
      encoded, [&](Key key) { return is_wanted(key.path); },
      [&](Key key, const Cells& cells) { table[key] = cells; });
  return table;
}

}  // namespace

v1::Table Encode(const Profile& profile) { return EncodeRows(profile); }

v1::Table Encode(const Summary& summary) {
  v1::Table encoded = EncodeRows(summary);
  for (const auto& [key, spreads] : summary.rows()) {
    encoded.add_ranks(spreads.ranks);
    encoded.add_lowest_ranks(spreads.lowest_rank);
  }
  return encoded;
}

FigureMap Encode(const Figures& figures) {
  FigureMap map;
  for (const auto& [metric, word] : figures.cells()) map[NameOf(metric)] = word;
  return map;
}

SpreadMap Encode(const Spreads& spreads) {
  SpreadMap map;
  for (const auto& [metric, spread] : spreads.cells()) {
    v1::Spread& encoded = map[NameOf(metric)];
    if (IsReal(metric)) {
      encoded.set_real_total(NumberIn(spread.total, metric));
      encoded.set_real_min(NumberIn(spread.min, metric));
      encoded.set_real_max(NumberIn(spread.max, metric));
    } else {
      encoded.set_total(spread.total);
      encoded.set_min(spread.min);
      encoded.set_max(spread.max);
    }
    encoded.set_min_rank(spread.min_rank);
    encoded.set_max_rank(spread.max_rank);
  }
  return map;
}

absl::Status Validate(const v1::Table& table) {
  if (table.columns_size() > kMostColumns)
    return absl::InvalidArgumentError(absl::StrCat("a table has over ", kMostColumns, " metrics"));
  std::vector<int> sizes = {table.indexes_size(), table.ranks_size(), table.lowest_ranks_size()};
  for (const v1::Table::Column& column : table.columns()) {
    sizes.insert(sizes.end(), {column.total_size(), column.min_size(), column.max_size(),
                               column.min_rank_size(), column.max_rank_size()});
  }
  for (int size : sizes) {
    if (size != 0 && size != table.paths_size()) {
      return absl::InvalidArgumentError(
          absl::StrCat("a table of ", table.paths_size(), " rows has a list of ", size));
    }
  }
  return absl::OkStatus();
}

Profile DecodeProfile(const v1::Table& table) { return DecodeRows<Figures>(table); }
Profile DecodeProfile(const v1::Table& table, absl::FunctionRef<bool(uint64_t)> is_wanted) {
  return DecodeRows<Figures>(table, is_wanted);
}
Summary DecodeSummary(const v1::Table& table) { return DecodeRows<Spreads>(table); }
Summary DecodeSummary(const v1::Table& table, absl::FunctionRef<bool(uint64_t)> is_wanted) {
  return DecodeRows<Spreads>(table, is_wanted);
}

void MergeInto(Summary& summary, const v1::Table& table) {
  ForEachRow<Spreads>(
      table, [](Key /*key*/) { return true; },
      [&](Key key, const Spreads& row) { summary[key].Merge(row); });
}

Figures Decode(const FigureMap& map) {
  Figures figures;
  for (const auto& [name, value] : map) {
    if (const auto metric = DeclareMetric(name)) figures.Set(*metric, value);
  }
  return figures;
}

Spreads Decode(const SpreadMap& map, uint64_t ranks) {
  Spreads spreads;
  spreads.ranks = ranks;
  for (const auto& [name, spread] : map) {
    const auto metric = DeclareMetric(name);
    if (!metric) continue;
    const auto word = [&](uint64_t count, double real) {
      return IsReal(*metric) ? std::bit_cast<uint64_t>(real) : count;
    };
    spreads.Set(*metric,
                {word(spread.total(), spread.real_total()), word(spread.min(), spread.real_min()),
                 word(spread.max(), spread.real_max()), spread.min_rank(), spread.max_rank()});
  }
  return spreads;
}

static_assert(static_cast<int>(PathKind::kIdleThreads) == v1::KIND_IDLE_THREADS &&
              v1::KIND_IDLE_THREADS == v1::Kind_MAX);

v1::Path Encode(const Path& path) {
  return MakePath(path.parent, static_cast<v1::Kind>(path.kind), path.name, path.offset);
}

Path Decode(const v1::Path& path) {
  return {path.parent(), static_cast<PathKind>(path.kind()), path.name(), path.source().offset()};
}

v1::Path MakePath(uint64_t parent, v1::Kind kind, absl::string_view name, uint64_t offset) {
  v1::Path path;
  path.set_id(PathId(parent, static_cast<PathKind>(kind), {name.data(), name.size()}, offset));
  path.set_parent(parent);
  path.set_kind(kind);
  path.set_name(name.data(), name.size());
  if (offset != 0) path.mutable_source()->set_offset(offset);
  return path;
}

}  // namespace ranktap
