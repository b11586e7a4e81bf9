// Turns a segment's records into a profile, again and again as the rank runs. The agent has one for
// each Rank, and the region API's Profiler reads the rank's own segment with it.

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "client/segment/record_routes.h"
#include "client/segment/thread_reader.h"
#include "client/segment/view.h"

namespace ranktap::segment {

// A Reader never writes the segment, and survives any contents.
class Reader {
 public:
  // `routes` must outlive it.
  Reader(View view, RecordRoutes& routes)
      : view_(view), routes_(routes), rows_(routes.scratch().numbers_in_rank) {}
  Reader(const Reader&) = delete;

  // Brings all below up to `now`, in ticks. No count ever goes back.
  void Read(uint64_t now);

  const View& view() const { return view_; }
  const Figures& vitals() const { return vitals_; }  // The main thread's times, and all traffic.

  // What has been read, with threads summed. Rows keep their numbers. The figures last until the
  // next sum by any Reader with the same routes.
  std::span<const Figures> SumRows(Detail detail = Detail::kAll) const;
  const RowIndex::Row& RowAt(size_t number) const { return routes_.index()[rows_.rows()[number]]; }
  Profile SumProfile() const;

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

  void NoteMarkOrValue(Offset offset);
  void ReadValues();

  const View view_;
  RecordRoutes& routes_;
  RowSubset rows_;
  std::map<Offset, KnownThread> threads_;
  Figures vitals_;
  std::map<Position, KnownValue> values_;  // By row.
  const Value* progress_ = nullptr;
  std::vector<const Mark*> marks_;
};

// A Reader that shares its routes with no other.
struct LoneReader {
  explicit LoneReader(
      View view, PathSink path_sink = [](const Path&, std::string_view) {},
      std::optional<std::string> sole_profiler = std::nullopt)
      : routes(std::move(path_sink), std::move(sole_profiler)), reader(view, routes) {}

  Reader* operator->() { return &reader; }

  RecordRoutes routes;
  Reader reader;
};

}  // namespace ranktap::segment
