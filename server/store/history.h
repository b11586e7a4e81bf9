// Reads a job's history (steps.h) back at the resolution that is wanted. The queries over time, the
// exports and the rules on slowness use it.

#pragma once

#include <cstdint>
#include <vector>

#include "server/store/steps.h"
#include "server/store/store.h"

namespace ranktap::store {

// Equal steps of time that cover some periods. Step i begins at period i times `periods`.
struct Grid {
  // At most `max_steps`, or one more where the ends fall inside steps. It may be coarser, if the
  // finer windows of so long ago are no longer kept.
  static Grid Of(const v1::Job& job, int max_steps, const v1::TimeRange& range = {});

  // For drawing rates. If the job ended early in the last step, that sliver is part of the one
  // before: alone it is mostly the shutdown, and would show as a spike or a dip.
  static Grid WithoutSliver(const v1::Job& job, int max_steps, const v1::TimeRange& range);

  v1::TimeRange RangeOf(int64_t first_step, int64_t end_step, const v1::Job& job) const;

  int level = 0;       // Where it is read from.
  int64_t stride = 1;  // How many of that level's steps make one.
  int64_t periods = 1;
  int64_t first = 0;
  int64_t end = 0;
  bool has_longer_end = false;  // Whether the last step takes in the one after it.
};

// Visits each step of the grid that has anything, in order, with its stored pieces. It holds one at
// a time, and no transaction meanwhile, so `visit` may be slow.
absl::Status ForEachPieces(
    Store& store, const v1::Job& job, const Grid& grid,
    absl::FunctionRef<absl::Status(int64_t index, std::span<const Piece>)> visit);
// The same with their window.
absl::Status ForEachStep(Store& store, const v1::Job& job, const Grid& grid, const Detail& detail,
                         absl::FunctionRef<absl::Status(int64_t index, const Window&)> visit);

// A stretch of the job's history.
struct Step {
  int64_t begin_ns = 0;
  Window window;
  std::vector<Piece> pieces;
};

// The whole run, at the finest level that has it in 128 steps or fewer.
std::vector<Step> Overview(Tables& tables, const v1::Job& job, const Detail& detail);

// The whole run again, but each part at the finest level that every job keeps of so long ago: the
// last hundred periods or so one by one, as many steps of the next level before them, and so on.
std::vector<Piece> FinestPieces(Tables& tables, const v1::Job& job);
// The first period from which those are single periods.
int64_t FinestSince(const v1::Job& job);
// The same time as `pieces`, which are in order, in as few stored steps as there can be.
std::vector<Piece> Coarsened(const v1::Job& job, std::vector<Piece> pieces);

}  // namespace ranktap::store
