#include "absl/algorithm/container.h"
#include "core/os/status.h"
#include "server/query/limits.h"
#include "server/query/queries.h"
#include "server/store/snapshots.h"
#include "server/totals/reader.h"

namespace ranktap::query {

absl::StatusOr<v1::Matrix> GetMatrix(store::Store& store, const v1::GetMatrixRequest& request) {
  ASSIGN_OR_RETURN(const int most, SizeAsked("max_bands", request.max_bands(), 128, 256));
  ASSIGN_OR_RETURN(const v1::Job job, GetJob(store, request.job()));
  ASSIGN_OR_RETURN(const store::Paths paths, store::PathsOf(store, job.id()));
  v1::Matrix matrix;
  if (absl::c_none_of(paths, [](const auto& path) { return path.second.kind() == v1::KIND_PEERS; }))
    return matrix;

  ASSIGN_OR_RETURN(const store::Placement placement, store::Placement::Of(store, job));
  const bool by_node = request.by_node();
  const int count = by_node ? std::max<int>(1, std::ssize(placement.names())) : job.ranks();
  ASSIGN_OR_RETURN(const store::Bands senders,
                   BandsAsked("senders", request.has_senders(), request.senders(), count, most));
  ASSIGN_OR_RETURN(const store::Bands receivers, BandsAsked("receivers", request.has_receivers(),
                                                            request.receivers(), count, most));
  const auto describe = [&](const store::Bands& bands, auto& described) {
    for (int i = 0; i < bands.size(); ++i) {
      v1::Band& band = *described.Add() = BandAt(bands, i);
      const int node = by_node ? band.first() : placement.NodeOf(band.first()).value_or(INT32_MAX);
      if (node < std::ssize(placement.names())) band.set_node(placement.names()[node]);
    }
  };
  describe(senders, *matrix.mutable_senders());
  describe(receivers, *matrix.mutable_receivers());
  matrix.mutable_bytes()->Resize(senders.size() * receivers.size(), 0);
  *matrix.mutable_messages() = matrix.bytes();

  RankList ranks;
  if (!by_node && request.has_senders()) *ranks.Add() = request.senders();
  const auto number = [&](int64_t rank) {
    return by_node ? placement.NodeOf(rank).value_or(-1) : rank;
  };
  const auto add = [&](const v1::Block& block) {
    const v1::Block::Pairs& pairs = block.pairs();
    for (int i = 0; i < pairs.senders_size(); ++i) {
      const int64_t from = number(pairs.senders(i));
      const int64_t to = number(pairs.peers(i));
      if (pairs.epochs(i) != 0 || !senders.Holds(from) || !receivers.Holds(to)) continue;
      const int cell = senders.BandOf(from) * receivers.size() + receivers.BandOf(to);
      matrix.mutable_bytes()->at(cell) += pairs.bytes(i);
      matrix.mutable_messages()->at(cell) += pairs.messages(i);
    }
  };
  RETURN_IF_ERROR(totals::ForEachBlock(store, job, ranks, store::BlockPart::kPairs, add).status());
  return matrix;
}

}  // namespace ranktap::query
