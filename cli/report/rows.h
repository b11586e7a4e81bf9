// A job's rows (the figures of its regions, functions, call sites and so on), arranged as a tree.
// The sections of `ranktap report` walk it.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/model/path.h"
#include "core/model/table.h"
#include "ranktap/v1/query.pb.h"

namespace ranktap::cli {

struct Order;

class Rows {
 public:
  struct Row {
    v1::Row about;
    Spreads figures;
  };

  Rows() = default;
  Rows(const v1::ListRowsResponse& response, uint64_t epoch);

  // How many ranks were merged.
  int ranks() const { return ranks_; }
  // The parent of the rows at the top: the epoch that they are of, or zero.
  uint64_t top() const { return top_; }
  const Summary& summary() const { return summary_; }
  const Paths& paths() const { return paths_; }

  // The greatest first, by time unless told.
  std::vector<const Row*> Children(uint64_t parent, v1::Kind kind) const;
  std::vector<const Row*> Children(uint64_t parent, v1::Kind kind, const Order& order) const;

 private:
  int ranks_ = 0;
  uint64_t top_ = 0;
  Summary summary_;
  Paths paths_;
  std::multimap<uint64_t, Row> by_parent_;
};

// Weighs a row by the sum of some of its totals.
struct Order {
  static Order Bytes() { return {{kSentBytes, kReceivedBytes, kReadBytes, kWrittenBytes}}; }

  uint64_t Of(const Rows::Row& row) const;

  std::vector<Metric> metrics = {kTime};
};

}  // namespace ranktap::cli
