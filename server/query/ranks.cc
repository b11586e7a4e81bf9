#include <algorithm>

#include "absl/strings/str_split.h"
#include "core/os/status.h"
#include "core/wire/codec.h"
#include "server/query/limits.h"
#include "server/query/queries.h"

namespace ranktap::query {
namespace {

using Ranks = std::vector<v1::Rank>;

// A page's token is its first rank.
absl::StatusOr<v1::ListRanksResponse> RanksInOrder(store::Store& store, const v1::Job& job,
                                                   const v1::ListRanksRequest& request, int size) {
  const v1::RankRange hull = HullOf(request.ranks());
  int next = hull.first();
  if (!request.page_token().empty() && !absl::SimpleAtoi(request.page_token(), &next))
    return BadPageToken();
  return store.Read([&](store::Tables& tables) -> absl::StatusOr<v1::ListRanksResponse> {
    v1::ListRanksResponse response;
    for (Page page(size); next <= hull.last();) {
      Ranks ranks = tables.ListRanks(job.id(), next, size + 1);
      if (ranks.empty()) break;
      next = ranks.back().rank() + 1;
      for (v1::Rank& rank : ranks) {
        if (!Includes(request.ranks(), rank.rank())) continue;
        if (!page.HasRoomFor(rank)) {
          response.set_next_page_token(absl::StrCat(rank.rank()));
          return response;
        }
        *response.add_ranks() = std::move(rank);
      }
    }
    return response;
  });
}

// Only the keys are held, and the page's ranks are read again. A page's token is its first place in
// the order. Ties stay in order of rank.
template <class KeyOf>
absl::StatusOr<v1::ListRanksResponse> RanksBy(KeyOf key_of, bool descends, store::Store& store,
                                              const v1::Job& job,
                                              const v1::ListRanksRequest& request, int size) {
  size_t next = 0;
  if (!request.page_token().empty() && !absl::SimpleAtoi(request.page_token(), &next))
    return BadPageToken();
  return store.Read([&](store::Tables& tables) -> absl::StatusOr<v1::ListRanksResponse> {
    std::vector<std::pair<decltype(key_of(v1::Rank())), int>> keyed;
    const v1::RankRange hull = HullOf(request.ranks());
    tables.ForEachRank(job.id(), hull.first(), hull.last(), [&](const v1::Rank& rank) {
      if (Includes(request.ranks(), rank.rank())) keyed.emplace_back(key_of(rank), rank.rank());
    });
    std::stable_sort(keyed.begin(), keyed.end(), [&](const auto& a, const auto& b) {
      return descends ? b.first < a.first : a.first < b.first;
    });
    v1::ListRanksResponse response;
    for (Page page(size); next < keyed.size(); ++next) {
      Ranks found = tables.ListRanks(job.id(), keyed[next].second, 1);
      if (found.empty() || !page.HasRoomFor(found[0])) break;
      *response.add_ranks() = std::move(found[0]);
    }
    if (next < keyed.size()) response.set_next_page_token(absl::StrCat(next));
    return response;
  });
}

}  // namespace

absl::StatusOr<v1::ListRanksResponse> ListRanks(store::Store& store,
                                                const v1::ListRanksRequest& request) {
  ASSIGN_OR_RETURN(const int size, SizeAsked("page_size", request.page_size(), 1000, 2000));
  RETURN_IF_ERROR(CheckRanks("ranks", request.ranks()));
  std::vector<std::string> order = absl::StrSplit(request.order_by(), ' ', absl::SkipEmpty());
  const bool descends = order.size() == 2 && order[1] == "desc";
  if (order.size() == 2 && (descends || order[1] == "asc")) order.pop_back();
  if (order.size() > 1)
    return absl::InvalidArgumentError("order_by: give one field, and then perhaps \"desc\"");
  const std::string field = order.empty() ? "rank" : order[0];
  ASSIGN_OR_RETURN(const v1::Job job, GetJob(store, request.job()));
  if (field == "rank" && !descends) return RanksInOrder(store, job, request, size);

  const auto by = [&](auto key_of) { return RanksBy(key_of, descends, store, job, request, size); };
  if (field == "rank") return by([](const v1::Rank& rank) { return rank.rank(); });
  if (field == "node") return by([](const v1::Rank& rank) { return rank.node(); });
  ASSIGN_OR_RETURN(const Metric vital, VitalNamed("order_by", field, job));
  return by([&](const v1::Rank& rank) { return store::RateOf(vital, Decode(rank.totals())); });
}

}  // namespace ranktap::query
