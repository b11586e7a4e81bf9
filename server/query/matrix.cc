#include "absl/algorithm/container.h"
#include "core/os/status.h"
#include "server/query/limits.h"
#include "server/query/queries.h"
#include "server/store/snapshots.h"

namespace ranktap::query {

absl::StatusOr<v1::Matrix> GetMatrix(store::Store& store, const v1::GetMatrixRequest& request) {
  ASSIGN_OR_RETURN(const int most, SizeAsked("max_bands", request.max_bands(), 128, 256));
  ASSIGN_OR_RETURN(const v1::Job job, GetJob(store, request.job()));
  ASSIGN_OR_RETURN(store::Paths paths, store::PathsOf(store, job.id()));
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
  const auto add = [&](const v1::Rank& rank, const Profile& profile) {
    if (!senders.Holds(number(rank.rank()))) return absl::OkStatus();
    const int row = senders.BandOf(number(rank.rank())) * receivers.size();
    for (const auto& [peer, sent] : store::SentByPeer(profile, paths)) {
      if (!receivers.Holds(number(peer))) continue;
      const int cell = row + receivers.BandOf(number(peer));
      matrix.mutable_bytes()->at(cell) += sent[kSentBytes];
      matrix.mutable_messages()->at(cell) += sent[kSentMessages];
    }
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(store::ForEachProfile(store, job.id(), paths, {{v1::KIND_PEERS}}, add, ranks));
  return matrix;
}

}  // namespace ranktap::query
