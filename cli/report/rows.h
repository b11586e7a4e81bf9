#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/table.h"
#include "ranktap/v1/query.pb.h"

namespace ranktap::cli {

// A job's rows, as a tree.
class Rows {
 public:
  struct Row {
    v1::Row about;
    Spreads figures;
  };

  Rows() = default;
  explicit Rows(const v1::ListRowsResponse& response);

  // How many ranks were merged.
  int ranks() const { return ranks_; }

  // The greatest total of `order` first. A parent of zero gives the rows at the top.
  std::vector<const Row*> Children(uint64_t parent, v1::Kind kind, Metric order = kTime) const;

 private:
  int ranks_ = 0;
  std::multimap<uint64_t, Row> by_parent_;
};

}  // namespace ranktap::cli
