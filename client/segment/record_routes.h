// Works out which rows each record's counters go to. Ranks mostly run the same code, so all the
// Readers of a node share one RecordRoutes, and keep only the number of each record's route.
//
//   a rank's Reader                      RecordRoutes                     RowIndex
//   +--------------------------+         +---------------------+         +--------------------+
//   | record: route, counters  | ------> | route: rows it adds | ------> | row: key and facts |
//   +--------------------------+    .--> | to, and its parent  |         +--------------------+
//   another rank's -----------------'    +---------------------+

#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "client/segment/row_index.h"
#include "client/segment/view.h"

namespace ranktap::segment {

// A thread's tree of records comes apart into a tree of regions for each profiler in each scope,
// and the same for functions, sites, peers and communicators. A scope is the whole run or an epoch.
//
// One thread at a time may use it and its Readers.
class RecordRoutes {
 public:
  enum List {
    // In the whole run and then in each epoch that the record is in: for a region the scopes
    // themselves, for a function its path, for a call its site's.
    kPaths,
    kOpenRegions,  // For a region, the innermost row of each profiler in each scope.
    kRegions,      // The rows of regions that it feeds.
    kRows,         // Those that it adds to directly.
    kEpochRows,
    kNewRows,  // All that it brings to a rank that has its parent, each after its own parent.
    kListCount,
  };

  struct Route {
    Kind kind{};
    Position parent = kNowhere;
    std::span<const Metric> metrics;
    bool is_file = false;                           // A call of MPI_File_*.
    std::array<Position, kListCount + 1> bounds{};  // Of its lists.
  };

  // Working memory that the Readers use in turn.
  struct Scratch {
    std::vector<Position> numbers_in_rank;
    std::vector<Position> numbers_in_thread;
    std::vector<Figures> sums;
  };

  // `sole_profiler` is set when the program itself asks. Then the rows are only this profiler's
  // regions, as if it were the default one, and their extremes are those since its last reset.
  explicit RecordRoutes(PathSink path_sink, std::optional<std::string> sole_profiler = std::nullopt)
      : index_(std::move(path_sink)), sole_profiler_(std::move(sole_profiler)) {}
  RecordRoutes(const RecordRoutes&) = delete;

  // The route of a record whose parent has the route `parent`, or of a thread's root if that is
  // kNowhere. Returns kNowhere if no such record can be there.
  Position Find(Position parent, const Identity& record);

  const Route& operator[](Position route) const { return table_.rows()[route].cells; }
  std::span<const uint64_t> ListOf(const Route& route, List list) const {
    return {lists_.data() + route.bounds[list], lists_.data() + route.bounds[list + 1]};
  }

  RowIndex& index() { return index_; }
  Scratch& scratch() { return scratch_; }
  bool has_sole_profiler() const { return sole_profiler_.has_value(); }

 private:
  using Lists = std::array<std::vector<uint64_t>, kListCount>;

  struct Tree {
    uint64_t scope;  // An epoch's path, or zero for the whole run.
    std::string profiler;
  };

  bool Fits(Position parent, Kind kind) const;
  void Inherit(const Route& parent, List from, std::vector<uint64_t>& into) const;
  void RouteRegion(const Route& parent, const Identity& region, Lists& lists);
  void RouteEpoch(const Route& parent, const Identity& epoch, Lists& lists);
  void RouteCall(const Route& region, const Identity& call, Lists& lists);
  void RouteOther(const Route& parent, const Identity& record, Lists& lists);

  Position Place(Key key, RowFacts facts, Lists& lists);
  Position PlaceRoot(uint64_t scope, std::string_view profiler, Lists& lists);
  Position PlaceUnder(Position parent, std::string_view name, Lists& lists);

  RowIndex index_;
  const std::optional<std::string> sole_profiler_;
  Table<Route> table_;           // By a hash of the parent's route and the record's identity.
  std::vector<uint64_t> lists_;  // End to end.
  std::vector<Tree> trees_;
  Scratch scratch_;
};

}  // namespace ranktap::segment
