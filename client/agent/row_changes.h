// Turns a rank's totals into what has changed since its last window. A RankSegment has one.

#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "client/agent/history_names.h"
#include "client/segment/packed_numbers.h"
#include "client/segment/reader.h"
#include "core/wire/window.h"

namespace ranktap::agent {

class RowChanges {
 public:
  // Adds the changes of rows and sites to `window`. `time` is how much of the rank's it covers.
  void AddTo(Window& window, int32_t rank, uint64_t time, const segment::Reader& reader,
             const HistoryNames& names);

  // Whether any of the rank's rows went into a window under another name, or not at all.
  bool has_folded() const { return has_folded_; }
  // As of the last window; see v1::Heartbeat::Role.
  const std::vector<uint32_t>& most_called_sites() const { return most_called_sites_; }

 private:
  void AddRows(Summary& into, int32_t rank, std::span<const Figures> rows,
               const segment::Reader& reader, const HistoryNames& names);
  void AddSites(Profile& into, uint64_t time, std::span<const Figures> rows,
                const segment::Reader& reader);

  // As of the last window.
  segment::PackedNumbers headline_rows_;
  absl::flat_hash_map<size_t, std::array<uint64_t, 3>> sites_;  // By the row's number.
  std::vector<uint32_t> most_called_sites_;
  bool has_folded_ = false;
};

}  // namespace ranktap::agent
