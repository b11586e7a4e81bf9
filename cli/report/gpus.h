// The table of a job's GPUs, as the report and `ranktap top` show it.

#pragma once

#include <vector>

#include "core/text/text_table.h"
#include "core/wire/gpus.h"

namespace ranktap::cli {

// Of too many, the least busy. `heading` is that of the first column.
TextTable GpusTable(std::vector<JobGpu> gpus, const char* heading, size_t most_rows);

}  // namespace ranktap::cli
