#include "server/totals/parts.h"

#include <map>

namespace ranktap::totals {

BlockPart PartWith(v1::Kind kind) {
  if (kind == v1::KIND_PEERS || kind == v1::KIND_TARGETS) return BlockPart::kPeerRows;
  return kind == v1::KIND_NAME ? BlockPart::kNames : BlockPart::kRows;
}

void PartMaker::Add(const v1::Snapshot& snapshot, const store::Paths& paths) {
  const int rank = snapshot.rank().rank();
  const Figures vitals = Decode(snapshot.rank().totals());
  block_.set_merged_ranks(block_.merged_ranks() + 1);
  ages_.Add(snapshot.rank(), vitals[kTime]);
  if (part_ == BlockPart::kPairs) return AddPairs(snapshot, paths);
  if (part_ == BlockPart::kNames)
    return rows_.Add(rank, names_.Of(snapshot.rows(), paths),
                     [](uint64_t /*path*/) { return true; });
  if (part_ == BlockPart::kLoads) {
    vitals_.Merge(diagnose::LessSuspensions(vitals));
    return loads_.Add(snapshot, vitals, paths);
  }
  vitals_.Merge(vitals);
  rows_.Add(rank, snapshot.rows(),
            [&](uint64_t id) { return PartWith(store::PathOf(paths, id).kind()) == part_; });
}

void PartMaker::AddPairs(const v1::Snapshot& snapshot, const store::Paths& paths) {
  const v1::Table& rows = snapshot.rows();
  const uint64_t* bytes = TotalsIn(rows, kSentBytes);
  const uint64_t* messages = TotalsIn(rows, kSentMessages);
  std::map<std::pair<uint64_t, int64_t>, std::pair<uint64_t, uint64_t>> sent;  // By epoch and peer.
  for (int row = 0; row < rows.paths_size(); ++row) {
    const uint64_t id = rows.paths().data()[row];
    if (store::PathOf(paths, id).kind() != v1::KIND_PEERS) continue;
    auto& sums = sent[{store::EpochOf(paths, id), rows.indexes().empty() ? 0 : rows.indexes(row)}];
    sums.first += bytes == nullptr ? 0 : bytes[row];
    sums.second += messages == nullptr ? 0 : messages[row];
  }
  v1::Block::Pairs& pairs = *block_.mutable_pairs();
  for (const auto& [key, sums] : sent) {
    pairs.add_epochs(key.first);
    pairs.add_senders(snapshot.rank().rank());
    pairs.add_peers(key.second);
    pairs.add_bytes(sums.first);
    pairs.add_messages(sums.second);
  }
}

v1::Block PartMaker::Finish() && {
  block_.set_oldest_ns(ages_.oldest_ns);
  block_.set_newest_ns(ages_.newest_ns);
  *block_.mutable_vitals() = Encode(vitals_);
  *block_.mutable_rows() = rows_.Encode();
  *block_.mutable_loads() = loads_.Encode();
  return std::move(block_);
}

}  // namespace ranktap::totals
