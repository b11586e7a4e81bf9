// The time in MPI of ranks that are only observed, by function and caller, for the report and
// `ranktap top`.

#pragma once

#include "core/text/text_table.h"
#include "ranktap/v1/stacks.pb.h"

namespace ranktap::cli {

struct CallersTable {
  // From the tree of an inspection of the kind CALLERS. `heading` is that of the first column.
  static CallersTable Of(const v1::CallTree& tree, const char* heading, size_t most_rows);

  TextTable table;
  size_t total = 0;  // With the rows that were left out.
};

}  // namespace ranktap::cli
