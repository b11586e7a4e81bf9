// A job, or a stretch of it, in a form that can be set beside other runs of the same program, even
// of other builds. CompareJobs and GetScaling use it.

#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "server/store/history.h"

namespace ranktap::query {

struct Run {
  // A region or site that is called again and again, all through the run.
  struct Beat {
    double per_second = 0;   // On a rank.
    bool is_chosen = false;  // By --pulse.
  };

  // Exact, and with sites. It has no beats until FindBeats().
  static absl::StatusOr<Run> Whole(store::Store& store, const v1::Job& job);
  // From the history, which has no sites' times. Errors call the range `field`.
  static absl::StatusOr<Run> Stretch(store::Store& store, const v1::Job& job, const char* field,
                                     const v1::TimeRange& range);
  absl::Status FindBeats(store::Store& store);

  // What turns a sum over ranks into a mean rank's figure: for the whole run, or for `step_ns`.
  double Scale(std::optional<double> step_ns) const;
  double ShareOf(Metric metric) const;

  v1::Job job;
  v1::TimeRange range;
  store::Paths paths;
  Figures vitals;  // Summed over ranks, as are the rows.
  // Calls and time. A region's leaves out MPI, so that regions and functions add up to the whole.
  std::map<uint64_t, Figures> rows;
  double progress_per_second = 0;
  std::map<uint64_t, Beat> beats;
  std::map<uint64_t, std::string> names;  // See NameRows().
};

// Whether its time is that of all the program's work.
bool RanToItsEnd(const v1::Job& job);

// Names the rows that can be compared, so that one thing has one name in all the runs. A site that
// has moved goes by its line in the last.
void NameRows(std::span<Run> runs);

// What named runs can be timed by, where they did different amounts of work.
struct CommonStep {
  static std::optional<CommonStep> Of(std::span<const Run> runs);

  std::string name;             // After "for each".
  std::vector<double> time_ns;  // By run.
  bool is_guess = false;
};

// The calls a second of a named run's beats, by name.
std::map<std::string, Run::Beat> BeatsByName(const Run& run);

}  // namespace ranktap::query
