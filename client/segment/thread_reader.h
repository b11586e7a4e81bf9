// Reads the records of one thread. A Reader has one for each thread of its rank.

#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "client/segment/row_index.h"
#include "client/segment/view.h"

namespace ranktap::segment {

// Takes one thread's tree of records apart into rows: a tree of regions for each profiler, in the
// whole run and in each epoch, and the same for functions, sites, peers and communicators.
//
// It keeps only each record's latest counters, and the rows that they go to. The rows' figures are
// summed when they are wanted.
class ThreadReader {
 public:
  ThreadReader(View view, const Thread& thread, RowIndex& row_index)
      : view_(view), thread_(thread), row_index_(row_index) {}

  // Takes in records in the order of their making. One that makes no sense is passed over.
  void Add(Offset offset);
  // Brings the counters up to `now`, in ticks, and adds them to the rank's vitals.
  void Read(uint64_t now, bool is_main, Figures& vitals);
  // Adds what has been read to the index's rows, which are by position.
  void AddTo(std::span<Figures> rows) const;

 private:
  using Position = uint32_t;
  static constexpr Position kNone = UINT32_MAX;

  // One region's row, as far as this thread goes. Several records may feed it.
  struct Node {
    Position root;  // Among the roots.
    Position parent;
    Position row;
    uint64_t self_time = 0;
  };

  struct Root {
    uint64_t scope;  // An epoch's path, or zero for the whole run.
    std::string_view profiler;
  };

  // Where a record's counters go, and what its children hang from.
  struct Links {
    // In the whole run and then in each epoch that it is in: for a region the scopes themselves,
    // for a function its path, for a call its site's.
    std::vector<uint64_t> paths;
    std::vector<uint64_t> open;  // For a region, the innermost node of each profiler in each scope.
    std::vector<uint64_t> nodes;  // Those that it feeds.
    std::vector<uint64_t> rows;   // Those that it adds to directly.
    std::vector<uint64_t> epoch_rows;
  };

  // The same, laid end to end in `links_`.
  enum List { kPaths, kOpen, kNodes, kRows, kEpochRows, kListCount };

  struct Source {
    Offset offset = 0;
    Kind kind{};
    Position parent = kNone;
    bool is_file = false;  // A call of MPI_File_*.
    std::array<Position, kListCount + 1> bounds{};
    Counters counters;
  };

  struct Bucket {
    uint64_t count = 0;
    std::vector<Position> rows;  // It gets them with its first count.
  };

  std::span<const uint64_t> Linked(const Source& source, List list) const {
    return {links_.data() + source.bounds[list], links_.data() + source.bounds[list + 1]};
  }
  std::vector<uint64_t> CopyOf(const Source& source, List list) const {
    return {Linked(source, list).begin(), Linked(source, list).end()};
  }
  uint64_t PathOf(size_t node) const { return row_index_.keys.rows()[nodes_[node].row].key.path; }

  Position Find(Offset offset) const;
  Position NodeUnder(size_t parent, std::string_view name);
  Position RootNode(uint64_t scope, std::string_view profiler);
  Position Intern(Position root, Position parent, uint64_t path);

  bool LinkRegion(const Source* parent, Source& source, Links& links);
  bool LinkCall(const Source& region, Source& source, Links& links);
  bool LinkOther(const Source& parent, const Source& source, Links& links);

  Counters CountersOf(const Source& source, uint64_t now) const;
  void ReadHistograms(const Source& function);
  void SettleSelfTimes();
  // A peer's traffic is its call's too.
  const Source* CallOf(const Source& source) const;
  void AddCallTo(std::span<Figures> rows, const Source& call, const Counters& counters) const;

  const View view_;
  const Thread& thread_;
  RowIndex& row_index_;
  bool is_main_ = false;
  std::vector<Source> sources_;  // By offset, and so parents first, as are the nodes.
  std::vector<uint64_t> links_;
  std::vector<Root> roots_;
  std::vector<Node> nodes_;
  std::vector<Position> nodes_by_row_;
  std::map<std::pair<Offset, int>, Bucket> buckets_;  // Of functions' histograms.
};

}  // namespace ranktap::segment
