#include <map>
#include <optional>

#include "absl/algorithm/container.h"
#include "absl/strings/str_split.h"
#include "core/model/by_name.h"
#include "core/os/status.h"
#include "core/text/text.h"
#include "core/wire/codec.h"
#include "core/wire/rank_list.h"
#include "core/wire/source.h"
#include "server/diagnose/caller_paths.h"
#include "server/diagnose/efficiency.h"
#include "server/query/limits.h"
#include "server/query/queries.h"
#include "server/store/history.h"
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

// Rows by name are not stored, so their paths are kept apart, in `derived`.
Profile WithRowsByName(Profile profile, const store::Paths& stored, Paths& derived) {
  for (const auto& [key, figures] : profile.rows()) {
    for (uint64_t id = key.path; id != 0 && !derived.contains(id); id = derived[id].parent)
      derived[id] = Decode(store::PathOf(stored, id));
  }
  AddRowsByName(profile, derived);
  return profile;
}

// Keeps, of the rows that are offered, those that the request asks for and its page can hold.
class RowGatherer {
 public:
  RowGatherer(store::Store& store, const v1::Job& job, const v1::ListRowsRequest& request,
              store::Paths paths, Key first, int size)
      : store_(store),
        job_(job),
        request_(request),
        paths_(std::move(paths)),
        first_(first),
        size_(size) {}

  absl::Status FromSnapshots() {
    return store::ForEachSnapshot(
        store_, job_.id(), paths_,
        [&](const v1::Snapshot& snapshot) {
          response_.set_ranks(response_.ranks() + 1);
          ages_.Add(snapshot.rank());
          if (IsAsked(v1::KIND_NAME)) {
            AddProfile(snapshot.rank().rank(),
                       Encode(WithRowsByName(DecodeProfile(snapshot.rows()), paths_, derived_)));
          } else {
            AddProfile(snapshot.rank().rank(), snapshot.rows());
          }
          return absl::OkStatus();
        },
        request_.ranks());
  }

  absl::Status FromHistory() {
    const store::Grid grid = store::Grid::Of(job_, 128, request_.range());
    *response_.mutable_range() = grid.RangeOf(grid.first, grid.end, job_);
    response_.set_ranks(job_.measured_ranks());
    if (absl::c_none_of(paths_, [&](const auto& path) { return IsAsked(path.second.kind()); }))
      return absl::OkStatus();
    RETURN_IF_ERROR(store::ForEachStep(
        store_, job_, grid, store::Detail::Summed(), [&](int64_t /*index*/, const Window& window) {
          for (const auto& [key, spreads] : window.rows.rows()) {
            if (IsWanted(key) && store::IsKeptOverTime(paths_, key.path)) page_[key].Merge(spreads);
          }
          Trim();
          return absl::OkStatus();
        }));
    // The history's extremes and levels are of single periods.
    for (auto& [key, spreads] : page_) {
      const Figures totals = std::exchange(spreads, {}).Totals();
      spreads.ranks = job_.measured_ranks();
      for (const auto& [metric, total] : totals.cells()) {
        if (RuleOf(metric) != Rule::kLevel) spreads.Set(metric, {total});
      }
    }
    return absl::OkStatus();
  }

  v1::ListRowsResponse Finish() && {
    response_.set_ages_differ(ages_.Differ(job_));
    Page room(size_);
    for (const auto& [key, spreads] : page_) {
      v1::Row row = RowOf(
          key, IsDerived(key.path) ? Encode(derived_[key.path]) : store::PathOf(paths_, key.path),
          spreads);
      if (!room.HasRoomFor(row)) {
        response_.set_next_page_token(absl::StrCat(key.path, " ", key.index));
        break;
      }
      *response_.add_rows() = std::move(row);
    }
    return std::move(response_);
  }

 private:
  bool IsAsked(v1::Kind kind) const {
    return request_.kinds().empty() ? kind != v1::KIND_NAME
                                    : absl::c_linear_search(request_.kinds(), kind);
  }

  bool IsDerived(uint64_t id) const { return !paths_.contains(id) && derived_.contains(id); }

  bool IsWanted(Key key) {
    const v1::Kind kind =
        IsDerived(key.path) ? v1::KIND_NAME : store::PathOf(paths_, key.path).kind();
    if (key < first_ || !IsAsked(kind)) return false;
    const uint64_t stored = kind == v1::KIND_NAME ? derived_[key.path].parent : key.path;
    return kind == v1::KIND_EPOCH || store::EpochOf(paths_, stored) == request_.epoch();
  }

  // Most ranks have the same rows in the same order, so each is looked for where the last one's
  // was.
  void AddProfile(int rank, const v1::Table& rows) {
    size_t place = 0;
    AddRows(rank, rows, [&](Key key) {
      if (place == targets_.size() || targets_[place].first != key) {
        targets_.resize(std::max(targets_.size(), place + 1));
        const bool is_past = std::ssize(page_) > size_ && page_.rbegin()->first < key;
        targets_[place] = {key, !is_past && IsWanted(key) ? &page_[key] : nullptr};
      }
      return targets_[place++].second;
    });
    Trim();
  }

  void Trim() {
    for (; std::ssize(page_) > size_ + 1; targets_.clear()) page_.erase(std::prev(page_.end()));
  }

  store::Store& store_;
  const v1::Job& job_;
  const v1::ListRowsRequest& request_;
  store::Paths paths_;
  Paths derived_;
  diagnose::Ages ages_;
  const Key first_;
  const int size_;
  std::map<Key, Spreads> page_;  // The lowest keys seen so far, and one more.
  std::vector<std::pair<Key, Spreads*>> targets_;
  v1::ListRowsResponse response_;
};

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
  ASSIGN_OR_RETURN(store::Paths paths, store::PathsOf(store, job.id()));

  RowGatherer gatherer(store, job, request, std::move(paths), first, size);
  RETURN_IF_ERROR(request.has_range() ? gatherer.FromHistory() : gatherer.FromSnapshots());
  v1::ListRowsResponse response = std::move(gatherer).Finish();
  RETURN_IF_ERROR(NameStrippedSites(store, job, response));
  return response;
}

}  // namespace ranktap::query
