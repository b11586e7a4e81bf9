// The time in MPI by function and use, for the report and
// `ranktap top`.

#pragma once

#include <string>
#include <vector>

#include "core/text/text_table.h"
#include "ranktap/v1/stacks.pb.h"

namespace ranktap::cli {

struct CallersTable {
  // From the tree of an inspection of the kind CALLERS. `heading` is that of the first column.
  static CallersTable Of(const v1::CallTree& tree, const char* heading, size_t most_rows);

  TextTable table;
  size_t total = 0;                // With the rows that were left out.
  std::vector<std::string> paths;  // For each row, the most travelled, from the function outwards.
};

}  // namespace ranktap::cli
