// Turns a segment's records into a profile, again and again as the rank runs. The agent has one for
// each Rank, and the region API's Profiler reads the rank's own segment with it.

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "client/segment/row_index.h"
#include "client/segment/thread_reader.h"
#include "client/segment/view.h"

namespace ranktap::segment {

// A Reader never writes the segment, and survives any contents.
class Reader {
 public:
  // See RowIndex for the last two.
  Reader(View view, PathSink path_sink, std::optional<std::string> sole_profiler = std::nullopt)
      : view_(view), row_index_{std::move(path_sink), std::move(sole_profiler)} {}
  Reader(const Reader&) = delete;

  // Brings all below up to `now`, in ticks. No count ever goes back.
  void Read(uint64_t now);

  const View& view() const { return view_; }
  const Figures& vitals() const { return vitals_; }  // The main thread's times, and all traffic.

  // What has been read, with threads summed. Rows keep their positions.
  std::vector<Figures> SumRows() const;
  Key KeyAt(size_t position) const { return row_index_.keys.rows()[position].key; }
  Profile SumProfile() const;
  // The rows that windows carry: the whole run's regions, functions and values.
  const std::vector<uint32_t>& headline_rows() const { return row_index_.headline_rows; }
  // The whole run's sites, less those of polls.
  const std::set<uint32_t>& site_rows() const { return row_index_.site_rows; }

  // The latest of any thread, or null.
  const Value* progress() const { return progress_; }
  // Those that are new since the last call.
  std::vector<const Mark*> TakeMarks() { return std::exchange(marks_, {}); }

 private:
  struct KnownThread {
    ThreadReader reader;
    Offset newest_record = 0;
  };

  struct KnownValue {
    std::vector<const Value*> of_threads;
    uint64_t settings = 0;
    double number = 0;
  };

  void Discover(Offset offset, ThreadReader& reader);
  void ReadValues();

  const View view_;
  RowIndex row_index_;
  std::map<Offset, KnownThread> threads_;
  Figures vitals_;
  std::map<size_t, KnownValue> values_;  // By row.
  const Value* progress_ = nullptr;
  std::vector<const Mark*> marks_;
};

}  // namespace ranktap::segment
