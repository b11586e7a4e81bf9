#include <algorithm>

#include "absl/strings/str_split.h"
#include "core/os/status.h"
#include "server/query/limits.h"
#include "server/query/queries.h"
#include "server/store/rosters.h"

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

// The numbers of the ranks that are asked for. Ties stay in order of rank. `key_of` is given a
// rank in brief, which stands for the one with the number.
template <class KeyOf>
std::vector<int> Ordered(KeyOf key_of, bool descends, store::Tables& tables, const v1::Job& job,
                         const RankList& ranks) {
  std::vector<std::pair<decltype(key_of(v1::Rank(), 0)), int>> keyed;
  store::ForEachBrief(tables, job, [&](const v1::Rank& brief, int count) {
    for (int rank = brief.rank(); rank < brief.rank() + count; ++rank) {
      if (Includes(ranks, rank)) keyed.emplace_back(key_of(brief, rank), rank);
    }
  });
  std::ranges::stable_sort(keyed, [&](const auto& a, const auto& b) {
    return descends ? b.first < a.first : a.first < b.first;
  });
  std::vector<int> order;
  order.reserve(keyed.size());
  for (const auto& [key, rank] : keyed) order.push_back(rank);
  return order;
}

absl::StatusOr<std::vector<int>> OrderOf(const std::string& field, bool descends,
                                         store::Tables& tables, const v1::Job& job,
                                         const RankList& ranks) {
  const auto by = [&](auto key_of) { return Ordered(key_of, descends, tables, job, ranks); };
  if (field == "rank") return by([](const v1::Rank& /*brief*/, int rank) { return rank; });
  if (field == "node") return by([](const v1::Rank& brief, int /*rank*/) { return brief.node(); });
  ASSIGN_OR_RETURN(const Metric vital, VitalNamed("order_by", field, job));
  const store::Vitals totals = store::ReadRankTotals(tables, job, vital);
  const auto rate_of = store::RateOf(vital);
  return by([&](const v1::Rank& /*brief*/, int rank) {
    return rate_of(totals.At(rank, vital), totals.At(rank, kTime));
  });
}

// A page's token is its first place in the order.
absl::StatusOr<v1::ListRanksResponse> PageFrom(const std::vector<int>& order, store::Tables& tables,
                                               const v1::Job& job, const std::string& token,
                                               int size) {
  size_t next = 0;
  if (!token.empty() && !absl::SimpleAtoi(token, &next)) return BadPageToken();
  v1::ListRanksResponse response;
  for (Page page(size); next < order.size(); ++next) {
    Ranks found = tables.ListRanks(job.id(), order[next], 1);
    if (found.empty() || !page.HasRoomFor(found[0])) break;
    *response.add_ranks() = std::move(found[0]);
  }
  if (next < order.size()) response.set_next_page_token(absl::StrCat(next));
  return response;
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

  return store.Read([&](store::Tables& tables) {
    return OpenLists<std::vector<int>>::Answer(
        job.id(), request, [&] { return OrderOf(field, descends, tables, job, request.ranks()); },
        [&](const std::vector<int>& ranks) {
          return PageFrom(ranks, tables, job, request.page_token(), size);
        });
  });
}

}  // namespace ranktap::query
