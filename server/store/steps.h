// How a job's history is kept: in steps of time, at several levels of detail. A Batch and Import()
// write it, and history.h reads it back.
//
// A step of level 0 is a period: the time between two readings of the ranks. A step of each further
// level is made by rolling up eight of the level below, once they are all past. Each level but the
// last keeps only its latest steps.
//
//   level 2  |                          64 periods                           |   (up to level 6)
//   level 1  |   8   |   8   |   8   |   8   |   8   |   8   |   8   |   8   |   8   |
//   level 0                          ..........................................................
//            '----- forgotten ------'          time -->                  not rolled up yet --^
//
// A step is stored in parts, so that a query reads only what it shows: the window with its vitals
// summed, the vitals by rank in blocks, and their outline. Vitals are a whole rank's figures, such
// as its CPU time. An outline reduces them to bands of ranks, for drawing.

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/wire/merger.h"
#include "core/wire/window.h"
#include "server/store/tables.h"
#include "server/store/vitals.h"

namespace ranktap::store {

inline constexpr int kLevels = 7;
inline constexpr int64_t kStepsPerCoarserStep = 8;
// The bounds of Job.steps_kept.
inline constexpr int kMostStepsKept = 4096;
inline constexpr int kLeastStepsKept = 128;

// The periods in one step.
constexpr int64_t SpanOf(int level) { return int64_t{1} << (3 * level); }

// For a new job. The more ranks, the fewer.
int StepsToKeep(int ranks);

// A window, with its rows and vitals apart.
struct Slice {
  // Leaves out its samples.
  void Add(const v1::Window& encoded);
  void Merge(const Slice& other);

  Window window;
  Merger rows;
  Vitals vitals;
};

// Merges slices, by period, into the history, and rolls up and forgets what is due. `job.periods`
// must cover them.
void AddToHistory(Tables& tables, v1::Job& job, const std::map<int64_t, Slice>& slices);
// Removes the steps that `job.steps_kept` has no room for.
void ForgetOldSteps(Tables& tables, const v1::Job& job);

// A stored step.
struct Piece {
  int64_t first_period() const { return step * SpanOf(level); }

  int level = 0;
  int64_t step = 0;
};

// Those that hold a level's steps from `first` to before `end`, in order: the steps themselves
// and, where they have not been made yet, finer ones.
std::vector<Piece> PiecesOf(Tables& tables, const v1::Job& job, int level, int64_t first,
                            int64_t end);

// What of a step to read.
struct Detail {
  // One row of vitals, so that the cost does not grow with the ranks.
  static Detail Summed(std::optional<uint64_t> row = {}) { return {0, -1, row}; }
  static Detail ByRank() { return {0, INT32_MAX}; }

  // At least these ranks have a row of vitals each. If the last is negative, only their sum is
  // read.
  int first_rank = 0;
  int last_rank = 0;
  // Of the window's regions, functions and values: unset reads all, a path that one and the root,
  // and zero none.
  std::optional<uint64_t> row;
};

// Merged. Empty if none is there any more.
Window ReadPieces(Tables& tables, const std::string& job, std::span<const Piece> pieces,
                  const Detail& detail);
Vitals ReadVitals(Tables& tables, const std::string& job, std::span<const Piece> pieces,
                  int first_rank, int last_rank);

// For a step that comes whole from elsewhere. One that is not due to be made yet is left out.
void PutPiece(Tables& tables, const v1::Job& job, Piece piece, const v1::Window& whole);
// Fills in the job's fields on its history, if it is from before they existed.
void AdoptHistory(v1::Job& job);
// For a store before version 3, whose steps are whole and are made at once at every level.
void SplitSteps(Tables& tables);

}  // namespace ranktap::store
