// The SQL on blocks of ranks.

#include "server/store/tables.h"

namespace ranktap::store {

void Tables::PutBlock(const std::string& job, int block, BlockPart part, const v1::Block& record) {
  database_.Execute(
      "INSERT INTO blocks VALUES (?, ?, ?, ?) "
      "ON CONFLICT (job, part, block) DO UPDATE SET record = excluded.record",
      job, block, static_cast<int>(part), record);
}

std::optional<v1::Block> Tables::GetBlock(const std::string& job, int block, BlockPart part) {
  if (block == 0) return std::nullopt;
  return First<v1::Block>(
      database_.QueryJob("SELECT record FROM blocks WHERE job = ? AND part = ? AND block = ?", job,
                         static_cast<int>(part), block));
}

void Tables::MarkStale(const StaleBlock& block) {
  database_.Execute(
      "INSERT INTO stale_blocks VALUES (?, ?, ?, ?) "
      "ON CONFLICT (job, block) DO UPDATE SET changes = stale_blocks.changes + excluded.changes",
      block.job, block.block, block.changes, block.since_ns);
}

void Tables::HurryBlocks(const std::string& job) {
  database_.Execute("UPDATE stale_blocks SET changes = changes + ? WHERE job = ?",
                    StaleBlock::kUrgentChanges, job);
}

std::vector<int> Tables::ListStaleBlocks(const std::string& job, int64_t changes) {
  std::vector<int> blocks;
  const auto rows = database_.Query(
      "SELECT block FROM stale_blocks WHERE job = ? AND changes >= ? ORDER BY block", job, changes);
  while (rows->Next()) blocks.push_back(static_cast<int>(rows->Integer(0)));
  return blocks;
}

std::vector<StaleBlock> Tables::ListDueBlocks(int64_t since_ns, int limit) {
  std::vector<StaleBlock> blocks;
  const auto rows = database_.Query(
      "SELECT job, block, changes, since_ns FROM stale_blocks WHERE changes >= ? OR since_ns < ? "
      "ORDER BY since_ns LIMIT ?",
      StaleBlock::kDueChanges, since_ns, limit);
  while (rows->Next())
    blocks.push_back({std::string(rows->Bytes(0)), static_cast<int>(rows->Integer(1)),
                      rows->Integer(2), rows->Integer(3)});
  return blocks;
}

bool Tables::MarkRenewed(const StaleBlock& block, int64_t now_ns) {
  const int changed = database_.Execute(
      "UPDATE stale_blocks SET changes = changes - ?, since_ns = ? WHERE job = ? AND block = ? AND "
      "since_ns = ?",
      block.changes, now_ns, block.job, block.block, block.since_ns);
  database_.Execute("DELETE FROM stale_blocks WHERE job = ? AND block = ? AND changes <= 0",
                    block.job, block.block);
  return changed > 0;
}

}  // namespace ranktap::store
