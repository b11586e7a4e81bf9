#include <algorithm>

#include "absl/algorithm/container.h"
#include "absl/strings/str_split.h"
#include "core/os/status.h"
#include "core/text/text.h"
#include "core/wire/codec.h"
#include "core/wire/rank_list.h"
#include "core/wire/source.h"
#include "server/diagnose/caller_paths.h"
#include "server/query/limits.h"
#include "server/query/queries.h"
#include "server/store/history.h"
#include "server/store/snapshots.h"
#include "server/totals/reader.h"

namespace ranktap::query {
namespace {

// A page's token is the key of its first row.
absl::StatusOr<Key> FirstKey(const std::string& token) {
  Key key{0, INT64_MIN};
  const std::pair<absl::string_view, absl::string_view> parts = absl::StrSplit(token, ' ');
  if (token.empty() ||
      (absl::SimpleAtoi(parts.first, &key.path) && absl::SimpleAtoi(parts.second, &key.index)))
    return key;
  return BadPageToken();
}

v1::Row RowOf(Key key, const v1::Path& path, const Spreads& spreads) {
  v1::Row row;
  row.set_id(key.path);
  row.set_index(key.index);
  row.set_parent(path.parent());
  row.set_kind(path.kind());
  row.set_name(ValidUtf8(path.name()));
  if (path.has_source()) *row.mutable_source() = path.source();
  if (path.kind() == v1::KIND_SITE) row.set_place(PlaceOf(path.source(), row.name()));
  if (path.kind() == v1::KIND_COMMUNICATOR && path.has_source())
    row.set_place(PlaceOf(path.source(), ""));
  row.set_ranks(static_cast<int>(spreads.ranks));
  *row.mutable_figures() = Encode(spreads);
  return row;
}

absl::Status NameStrippedSites(store::Store& store, const v1::Job& job,
                               v1::ListRowsResponse& response) {
  const auto is_stripped = [](const v1::Row& row) {
    return row.kind() == v1::KIND_SITE && row.source().offset() != 0 &&
           row.source().symbol().empty() && row.source().file().empty();
  };
  if (absl::c_none_of(response.rows(), is_stripped)) return absl::OkStatus();
  return store.Read([&](store::Tables& tables) {
    const auto callers = diagnose::CallerPaths::Of(tables, job);
    for (v1::Row& row : *response.mutable_rows()) {
      const std::string name =
          is_stripped(row) ? callers.NameAbove(row.name(), row.source().offset()) : "";
      if (!name.empty()) row.set_place(absl::StrCat(name, " > ", row.place()));
    }
    return absl::OkStatus();
  });
}

// All the rows that a request asks for.
struct RowList {
  v1::ListRowsResponse about;  // Without them.
  totals::Rows all;
  std::vector<const Summary::Row*> rows;  // In the order of their keys.
};

std::vector<v1::Kind> KindsAsked(const v1::ListRowsRequest& request) {
  std::vector<v1::Kind> kinds;
  for (int kind = v1::Kind_MIN + 1; kind <= v1::Kind_MAX; ++kind) {
    if (request.kinds().empty() ? kind != v1::KIND_NAME
                                : absl::c_linear_search(request.kinds(), kind))
      kinds.push_back(static_cast<v1::Kind>(kind));
  }
  return kinds;
}

absl::StatusOr<totals::Rows> RowsOfStretch(store::Store& store, const v1::Job& job,
                                           const store::Grid& grid,
                                           std::span<const v1::Kind> kinds) {
  totals::Rows all{{job.measured_ranks()}};
  ASSIGN_OR_RETURN(all.paths, store::PathsOf(store, job.id()));
  if (absl::c_none_of(all.paths, [&](const auto& path) {
        return absl::c_linear_search(kinds, path.second.kind());
      }))
    return all;
  Merger merger;
  RETURN_IF_ERROR(store::ForEachPieces(
      store, job, grid, [&](int64_t /*index*/, std::span<const store::Piece> pieces) {
        return store.Read([&](store::Tables& tables) {
          for (const auto& [level, step] : pieces)
            merger.Add(tables.GetWindow(job.id(), level, step).value_or(v1::Window()).rows());
          return absl::OkStatus();
        });
      }));
  // The history's extremes and levels are of single periods.
  const Summary merged = merger.Decode();
  for (const auto& [key, spreads] : merged.rows()) {
    if (!store::IsKeptOverTime(all.paths, key.path)) continue;
    Spreads& row = all.rows[key];
    row.ranks = job.measured_ranks();
    for (const auto& [metric, spread] : spreads.cells()) {
      if (RuleOf(metric) != Rule::kLevel) row.Set(metric, {spread.total});
    }
  }
  return all;
}

absl::StatusOr<RowList> ListOf(store::Store& store, const v1::Job& job,
                               const v1::ListRowsRequest& request) {
  RowList list;
  const std::vector<v1::Kind> kinds = KindsAsked(request);
  const store::Grid grid = store::Grid::Of(job, 128, request.range());
  if (request.has_range()) *list.about.mutable_range() = grid.RangeOf(grid.first, grid.end, job);
  ASSIGN_OR_RETURN(list.all, request.has_range()
                                 ? RowsOfStretch(store, job, grid, kinds)
                                 : totals::RowsOf(store, job, kinds, request.ranks()));
  list.about.set_ranks(list.all.extent.ranks);
  list.about.set_ages_differ(list.all.extent.ages.Differ(job));
  for (const Summary::Row& row : list.all.rows.rows()) {
    const v1::Kind kind = store::PathOf(list.all.paths, row.key.path).kind();
    if (absl::c_linear_search(kinds, kind) &&
        (kind == v1::KIND_EPOCH || store::EpochOf(list.all.paths, row.key.path) == request.epoch()))
      list.rows.push_back(&row);
  }
  std::ranges::sort(list.rows, {}, &Summary::Row::key);
  return list;
}

v1::ListRowsResponse PageFrom(const RowList& list, Key first, int size) {
  v1::ListRowsResponse response = list.about;
  Page room(size);
  for (auto next = std::ranges::lower_bound(list.rows, first, {}, &Summary::Row::key);
       next != list.rows.end(); ++next) {
    const auto& [key, spreads] = **next;
    v1::Row row = RowOf(key, store::PathOf(list.all.paths, key.path), spreads);
    if (!room.HasRoomFor(row)) {
      response.set_next_page_token(absl::StrCat(key.path, " ", key.index));
      break;
    }
    *response.add_rows() = std::move(row);
  }
  return response;
}

}  // namespace

absl::StatusOr<v1::ListRowsResponse> ListRows(store::Store& store,
                                              const v1::ListRowsRequest& request) {
  ASSIGN_OR_RETURN(const int size, SizeAsked("page_size", request.page_size(), 5000, 5000));
  ASSIGN_OR_RETURN(const Key first, FirstKey(request.page_token()));
  RETURN_IF_ERROR(CheckRanks("ranks", request.ranks()));
  RETURN_IF_ERROR(CheckRange("range", request.range()));
  if (request.has_range() && (!request.ranks().empty() || request.epoch() != 0))
    return absl::InvalidArgumentError("range: the history is not kept by rank or by epoch");
  if (!absl::c_all_of(request.kinds(),
                      [](int kind) { return kind != 0 && v1::Kind_IsValid(kind); }))
    return absl::InvalidArgumentError("kinds: one is no Kind");
  ASSIGN_OR_RETURN(const v1::Job job, GetJob(store, request.job()));
  RETURN_IF_ERROR(CheckEpoch(store, job, request.epoch()));
  ASSIGN_OR_RETURN(v1::ListRowsResponse response,
                   OpenLists<RowList>::Answer(
                       job.id(), request, [&] { return ListOf(store, job, request); },
                       [&](const RowList& list) {
                         return absl::StatusOr<v1::ListRowsResponse>(PageFrom(list, first, size));
                       }));
  RETURN_IF_ERROR(NameStrippedSites(store, job, response));
  return response;
}

}  // namespace ranktap::query
