#include <map>
#include <optional>

#include "absl/algorithm/container.h"
#include "absl/strings/str_split.h"
#include "core/by_name.h"
#include "core/codec.h"
#include "core/rank_list.h"
#include "core/status.h"
#include "core/text.h"
#include "server/query/limits.h"
#include "server/query/queries.h"
#include "server/store/snapshots.h"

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
  row.set_ranks(static_cast<int>(spreads.ranks));
  *row.mutable_figures() = Encode(spreads);
  return row;
}

// Rows by name are not stored, so their paths are kept apart, in `derived`.
Profile WithRowsByName(Profile profile, const store::Paths& stored, Paths& derived) {
  for (const auto& [key, figures] : profile.rows()) {
    for (uint64_t id = key.path; id != 0 && !derived.contains(id); id = derived[id].parent)
      derived[id] = Decode(store::PathOf(stored, id));
  }
  AddRowsByName(profile, derived);
  return profile;
}

}  // namespace

absl::StatusOr<v1::ListRowsResponse> ListRows(store::Store& store,
                                              const v1::ListRowsRequest& request) {
  ASSIGN_OR_RETURN(const int size, SizeAsked("page_size", request.page_size(), 5000, 5000));
  ASSIGN_OR_RETURN(const Key first, FirstKey(request.page_token()));
  RETURN_IF_ERROR(CheckRanks("ranks", request.ranks()));
  if (!absl::c_all_of(request.kinds(),
                      [](int kind) { return kind != 0 && v1::Kind_IsValid(kind); }))
    return absl::InvalidArgumentError("kinds: one is no Kind");
  ASSIGN_OR_RETURN(const v1::Job job, GetJob(store, request.job()));
  RETURN_IF_ERROR(CheckEpoch(store, job, request.epoch()));

  v1::ListRowsResponse response;
  store::Paths paths;
  Paths derived;
  const auto is_asked = [&](v1::Kind kind) {
    return request.kinds().empty() ? kind != v1::KIND_NAME
                                   : absl::c_linear_search(request.kinds(), kind);
  };
  const auto is_derived = [&](uint64_t id) { return !paths.contains(id) && derived.contains(id); };
  std::map<Key, Spreads> page;  // The lowest keys seen so far, and one more.
  const auto add = [&](int rank, const Profile& profile) {
    for (const auto& [key, figures] : profile.rows()) {
      const v1::Kind kind =
          is_derived(key.path) ? v1::KIND_NAME : store::PathOf(paths, key.path).kind();
      if (key < first || !is_asked(kind)) continue;
      const uint64_t stored = kind == v1::KIND_NAME ? derived[key.path].parent : key.path;
      if (kind != v1::KIND_EPOCH && store::EpochOf(paths, stored) != request.epoch()) continue;
      page[key].Merge(Spreads::Of(rank, figures));
      if (std::ssize(page) > size + 1) page.erase(std::prev(page.end()));
    }
  };
  RETURN_IF_ERROR(store::ForEachProfile(
      store, job.id(), paths, [&](const v1::Rank& rank, const Profile& profile) {
        if (!Includes(request.ranks(), rank.rank())) return absl::OkStatus();
        response.set_ranks(response.ranks() + 1);
        is_asked(v1::KIND_NAME) ? add(rank.rank(), WithRowsByName(profile, paths, derived))
                                : add(rank.rank(), profile);
        return absl::OkStatus();
      }));

  Page room(size);
  for (const auto& [key, spreads] : page) {
    v1::Row row = RowOf(
        key, is_derived(key.path) ? Encode(derived[key.path]) : store::PathOf(paths, key.path),
        spreads);
    if (!room.HasRoomFor(row)) {
      response.set_next_page_token(absl::StrCat(key.path, " ", key.index));
      break;
    }
    *response.add_rows() = std::move(row);
  }
  return response;
}

}  // namespace ranktap::query
