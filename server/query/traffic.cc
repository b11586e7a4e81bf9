#include <map>
#include <tuple>

#include "core/os/status.h"
#include "core/wire/rank_list.h"
#include "server/query/limits.h"
#include "server/query/queries.h"
#include "server/store/snapshots.h"
#include "server/totals/reader.h"

namespace ranktap::query {

absl::StatusOr<v1::Traffic> GetTraffic(store::Store& store, const v1::GetTrafficRequest& request) {
  ASSIGN_OR_RETURN(const int max_pairs, SizeAsked("max_pairs", request.max_pairs(), 100, 50'000));
  RETURN_IF_ERROR(CheckRanks("ranks", request.ranks()));
  ASSIGN_OR_RETURN(const v1::Job job, GetJob(store, request.job()));
  RETURN_IF_ERROR(CheckEpoch(store, job, request.epoch()));
  ASSIGN_OR_RETURN(const store::Placement placement, store::Placement::Of(store, job));

  v1::Traffic traffic;
  using Weight = std::tuple<uint64_t, uint64_t, int, int64_t>;
  std::map<Weight, v1::Traffic::Pair> heaviest;  // The lightest first.
  const auto add = [&](const v1::Block& block) {
    const v1::Block::Pairs& pairs = block.pairs();
    for (int i = 0; i < pairs.senders_size(); ++i) {
      if (pairs.epochs(i) != request.epoch()) continue;
      const uint64_t bytes = pairs.bytes(i);
      const std::optional<bool> on_node = placement.ShareNode(pairs.senders(i), pairs.peers(i));
      traffic.set_pair_count(traffic.pair_count() + 1);
      traffic.set_messages(traffic.messages() + pairs.messages(i));
      traffic.set_bytes(traffic.bytes() + bytes);
      if (on_node.value_or(false)) traffic.set_on_node_bytes(traffic.on_node_bytes() + bytes);
      if (!on_node) traffic.set_unplaced_bytes(traffic.unplaced_bytes() + bytes);
      const Weight weight = {bytes, pairs.messages(i), -pairs.senders(i), ~pairs.peers(i)};
      if (std::ssize(heaviest) == max_pairs && weight < heaviest.begin()->first) continue;
      v1::Traffic::Pair& pair = heaviest[weight];
      pair.set_rank(pairs.senders(i));
      pair.set_peer(static_cast<int>(pairs.peers(i)));
      pair.set_messages(pairs.messages(i));
      pair.set_bytes(bytes);
      if (std::ssize(heaviest) > max_pairs) heaviest.erase(heaviest.begin());
    }
  };
  RETURN_IF_ERROR(
      totals::ForEachBlock(store, job, request.ranks(), store::BlockPart::kPairs, add).status());
  for (auto pair = heaviest.rbegin(); pair != heaviest.rend(); ++pair)
    *traffic.add_pairs() = pair->second;
  return traffic;
}

}  // namespace ranktap::query
