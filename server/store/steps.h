// Takes a window apart to store it, and puts together as much of it as is wanted.

#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/window.h"
#include "server/store/tables.h"

namespace ranktap::store {

// What of a window to read.
struct Detail {
  // One row of vitals, so that the cost does not grow with the ranks.
  static Detail Summed(std::optional<uint64_t> row = {}) { return {0, -1, row}; }
  static Detail ByRank() { return {0, INT32_MAX}; }

  // At least these ranks have a row of vitals each.
  int first_rank = 0;
  int last_rank = 0;
  // If set, only the row of this path; zero for none.
  std::optional<uint64_t> row;
};

void PutStep(Tables& tables, const v1::Job& job, int level, int64_t step, Window window);
// Empty if there is none.
Window GetStep(Tables& tables, const std::string& job, int level, int64_t step,
               const Detail& detail);

// For a store before version 3, whose windows are whole.
void SplitSteps(Tables& tables);

}  // namespace ranktap::store
