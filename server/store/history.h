// A job's windows, read back at the resolution that is wanted.

#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "core/window.h"
#include "server/store/tables.h"

namespace ranktap::store {

// Equal steps of time that cover some periods. Step i begins at period i times `periods`.
struct Grid {
  // At most `max_steps`, or one more where the ends fall inside steps. It may be coarser, if the
  // finer windows of so long ago are no longer kept.
  static Grid Of(const v1::Job& job, int max_steps, int64_t first_period = 0,
                 int64_t end_period = INT64_MAX);

  int level = 0;       // Where it is read from.
  int64_t stride = 1;  // How many of that level's steps make one.
  int64_t periods = 1;
  int64_t first = 0;
  int64_t end = 0;
};

// Each stored window in the grid, in order of time, with the step that it falls in.
void ForEachWindow(Tables& tables, const v1::Job& job, const Grid& grid,
                   const std::function<void(int64_t step, const v1::Window&)>& visit);

// A stretch of the job's history.
struct Step {
  int64_t begin_ns = 0;
  Window window;
};

// The whole run, at the finest level that has it in 128 steps or fewer.
std::vector<Step> Overview(Tables& tables, const v1::Job& job);

}  // namespace ranktap::store
