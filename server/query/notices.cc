#include <algorithm>
#include <map>

#include "core/os/status.h"
#include "server/query/queries.h"
#include "server/store/rosters.h"

namespace ranktap::query {

absl::StatusOr<v1::ListNoticesResponse> ListNotices(store::Store& store,
                                                    const v1::ListNoticesRequest& request) {
  using Notice = v1::ListNoticesResponse::Notice;
  constexpr size_t kMost = 20;
  ASSIGN_OR_RETURN(const v1::Job job, GetJob(store, request.job()));
  std::map<std::string, size_t> places;
  std::vector<Notice> notices;
  RETURN_IF_ERROR(store.Read([&](store::Tables& tables) {
    store::ForEachDetail(tables, job, [&](const v1::Rank& rank) {
      for (const std::string& text : rank.notices()) {
        const auto [place, is_new] = places.try_emplace(text, notices.size());
        if (is_new) {
          notices.emplace_back().set_text(text);
          notices.back().set_rank(rank.rank());
        }
        notices[place->second].set_rank_count(notices[place->second].rank_count() + 1);
      }
    });
    return absl::OkStatus();
  }));
  std::ranges::stable_sort(notices, std::greater(), &Notice::rank_count);
  notices.resize(std::min(notices.size(), kMost));
  v1::ListNoticesResponse response;
  response.mutable_notices()->Add(notices.begin(), notices.end());
  return response;
}

}  // namespace ranktap::query
