#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "client/segment/sheet.h"
#include "client/segment/view.h"

namespace ranktap::segment {

// Takes one thread's tree of records apart into rows: a tree of regions for each profiler, in the
// whole run and in each epoch, and the same for functions, sites, peers and communicators.
class ThreadReader {
 public:
  ThreadReader(View view, const Thread& thread, Sheet& sheet)
      : view_(view), thread_(thread), sheet_(sheet) {}

  // Takes in a record whose parent it has been given. One that makes no sense is passed over.
  void Add(Offset offset);
  // Adds to the sheet what has changed. `now` is in ticks.
  void Read(uint64_t now, bool is_main);

 private:
  static constexpr size_t kNone = SIZE_MAX;

  // One region's row, as far as this thread goes. Several records may feed it.
  struct Node {
    uint64_t scope;  // An epoch's path, or zero for the whole run.
    std::string_view profiler;
    uint64_t path;
    size_t parent;
    size_t row;
    Figures fed;
    Figures given;  // What it has given its row so far.
  };

  struct Source {
    Offset offset = 0;
    Kind kind{};
    size_t parent = kNone;
    bool is_file = false;  // A call of MPI_File_*.
    // What its children hang from, in the whole run and then in each epoch that it is in: for a
    // region the scopes themselves, for a function its path, for a call its site's.
    std::vector<uint64_t> paths;
    std::vector<size_t> open;   // For a region, the innermost node of each profiler in each scope.
    std::vector<size_t> nodes;  // Those that it feeds.
    std::vector<size_t> rows;   // The rows that it adds to directly.
    std::vector<size_t> epoch_rows;
    Figures read;
    std::vector<uint64_t> buckets_read;  // For a function's histograms.
  };

  size_t Find(Offset offset) const;
  size_t NodeUnder(size_t parent, std::string_view name);
  size_t RootNode(uint64_t scope, std::string_view profiler);
  size_t Intern(Node node);

  bool AddRegion(const Source* parent, Source& source);
  bool AddCall(const Source& region, Source& source);
  bool AddOther(const Source& parent, Source& source);

  Figures Counters(const Source& source, uint64_t now, bool is_main) const;
  void Spread(const Source& source, const Figures& change, bool is_main);
  void ReadHistograms(Source& source);
  void SettleNodes();

  const View view_;
  const Thread& thread_;
  Sheet& sheet_;
  std::vector<Source> sources_;  // Parents first, as are the nodes.
  std::unordered_map<Offset, size_t> source_positions_;
  std::vector<Node> nodes_;
  std::unordered_map<uint64_t, size_t> node_positions_;  // By path.
};

}  // namespace ranktap::segment
