#include <map>
#include <tuple>

#include "core/os/status.h"
#include "core/wire/rank_list.h"
#include "server/query/limits.h"
#include "server/query/queries.h"
#include "server/store/snapshots.h"

namespace ranktap::query {

absl::StatusOr<v1::Traffic> GetTraffic(store::Store& store, const v1::GetTrafficRequest& request) {
  ASSIGN_OR_RETURN(const int max_pairs, SizeAsked("max_pairs", request.max_pairs(), 100, 50'000));
  RETURN_IF_ERROR(CheckRanks("ranks", request.ranks()));
  ASSIGN_OR_RETURN(const v1::Job job, GetJob(store, request.job()));
  RETURN_IF_ERROR(CheckEpoch(store, job, request.epoch()));
  ASSIGN_OR_RETURN(const store::Placement placement, store::Placement::Of(store, job));

  v1::Traffic traffic;
  std::map<std::tuple<uint64_t, int, int64_t>, v1::Traffic::Pair> heaviest;  // The lightest first.
  store::Paths paths;
  RETURN_IF_ERROR(store::ForEachProfile(
      store, job.id(), paths, {{v1::KIND_PEERS}},
      [&](const v1::Rank& rank, const Profile& profile) {
        for (const auto& [peer, sent] : store::SentByPeer(profile, paths, request.epoch())) {
          const std::optional<bool> on_node = placement.ShareNode(rank.rank(), peer);
          traffic.set_pair_count(traffic.pair_count() + 1);
          traffic.set_messages(traffic.messages() + sent[kSentMessages]);
          traffic.set_bytes(traffic.bytes() + sent[kSentBytes]);
          if (on_node.value_or(false))
            traffic.set_on_node_bytes(traffic.on_node_bytes() + sent[kSentBytes]);
          if (!on_node) traffic.set_unplaced_bytes(traffic.unplaced_bytes() + sent[kSentBytes]);
          v1::Traffic::Pair& pair = heaviest[{sent[kSentBytes], -rank.rank(), -peer}];
          pair.set_rank(rank.rank());
          pair.set_peer(static_cast<int>(peer));
          pair.set_messages(sent[kSentMessages]);
          pair.set_bytes(sent[kSentBytes]);
          if (std::ssize(heaviest) > max_pairs) heaviest.erase(heaviest.begin());
        }
        return absl::OkStatus();
      },
      request.ranks()));
  for (auto pair = heaviest.rbegin(); pair != heaviest.rend(); ++pair)
    *traffic.add_pairs() = pair->second;
  return traffic;
}

}  // namespace ranktap::query
