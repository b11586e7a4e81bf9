// Reads the records of one thread. A Reader has one for each thread of its rank.

#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "client/segment/packed_numbers.h"
#include "client/segment/record_routes.h"
#include "client/segment/view.h"

namespace ranktap::segment {

// Whether rows get the figures of a region's single calls and threads, such as the longest. Windows
// leave them out.
enum class Detail : uint8_t { kTotals, kAll };

// It keeps only each record's route and latest counters. The rows' figures are summed when they are
// wanted.
class ThreadReader {
 public:
  // `rank_rows` must be selected during every call.
  ThreadReader(View view, const Thread& thread, RecordRoutes& routes, RowSubset& rank_rows)
      : view_(view),
        thread_(thread),
        routes_(routes),
        rank_rows_(rank_rows),
        regions_(routes.scratch().numbers_in_thread) {}

  // Takes in records in the order of their making. One that makes no sense is passed over.
  void Add(std::span<const Offset> offsets);
  // Brings the counters up to `now`, in ticks, and adds them to the rank's vitals.
  void Read(uint64_t now, bool is_main, Figures& vitals);
  // Adds what has been read to the rank's rows, which are by their numbers in `rank_rows`.
  // `is_alone` if the rank has no other thread.
  void AddTo(std::span<Figures> rows, Detail detail, bool is_alone) const;

 private:
  using Route = RecordRoutes::Route;

  struct KnownRecord {
    Offset offset;
    Position route;
  };

  // Of one of the thread's regions.
  struct Times {
    uint64_t whole, in_calls, in_children;
  };

  struct Bucket {
    uint64_t count = 0;
    std::vector<Position> rows;  // It gets them with its first count.
  };

  Position RouteOf(Offset offset) const;
  Counters CountersOf(Offset offset, const Route& route, uint64_t now) const;
  void ReadHistograms(Offset offset, const Route& function);
  void SettleSelfTimes(std::span<Times> times);
  // Both are numbers in `regions_`.
  Position ParentOf(size_t region) const;
  std::vector<uint64_t> SelfTimes() const;
  // A peer's traffic is its call's too.
  const Route* CallOf(const Route& route) const;

  const View view_;
  const Thread& thread_;
  RecordRoutes& routes_;
  RowSubset& rank_rows_;
  bool is_main_ = false;
  std::vector<KnownRecord> records_;  // By offset, and so parents first.
  PackedNumbers counters_;            // Of each record.
  RowSubset regions_;                 // Parents first. Several records may feed one.
  PackedNumbers self_times_;          // Of each region.
  std::map<std::pair<Offset, int>, Bucket> buckets_;  // Of functions' histograms.
};

}  // namespace ranktap::segment
