#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "client/segment/layout.h"
#include "core/codec.h"
#include "core/table.h"

namespace ranktap::segment {

// Turns a segment's records into a profile, again and again as the rank runs. It never writes the
// segment, and survives any contents.
class Reader {
 public:
  // Is told of a row's path before the row appears, perhaps more than once. A path that has a
  // source comes with its module.
  using PathSink = std::function<void(v1::Path, std::string_view module)>;

  // `segment` is kBytes long and outlives the reader.
  Reader(const void* segment, double nanoseconds_per_tick, PathSink path_sink)
      : base_(static_cast<const char*>(segment)),
        nanoseconds_per_tick_(nanoseconds_per_tick),
        path_sink_(std::move(path_sink)) {}

  // Brings profile() and vitals() up to `now`, in ticks. No figure ever goes back.
  void Read(uint64_t now);

  // Threads are summed. Rows keep their positions.
  const Profile& profile() const { return profile_; }
  // The main thread's times, and every thread's traffic.
  const Figures& vitals() const { return vitals_; }
  // The positions of the rows that windows carry: regions, and functions over all regions.
  const std::vector<size_t>& headline_rows() const { return headline_rows_; }

 private:
  static constexpr size_t kNone = SIZE_MAX;

  // A record, and the rows that its counters go to.
  struct Source {
    const Record* record = nullptr;
    Kind kind{};
    size_t parent = kNone;  // In the thread's sources.
    uint64_t path = 0;      // What its children hang from.
    bool is_file = false;   // A call of MPI_File_*.
    std::vector<size_t> rows;
    Figures read;                        // What it has given its rows so far.
    std::vector<uint64_t> buckets_read;  // The same, for a function's histograms.
  };

  struct ThreadSources {
    uint64_t last_read = 0;
    Offset newest_record = 0;
    std::vector<Source> sources;  // Parents first.
    std::unordered_map<Offset, size_t> positions;
  };

  template <class T>
  const T* At(Offset offset) const {
    return segment::At<T>(*reinterpret_cast<const Header*>(base_), offset);
  }
  std::string_view NameAt(Offset offset) const;
  uint64_t Declare(uint64_t parent, v1::Kind kind, std::string_view name,
                   std::string_view module = {}, uint64_t offset = 0);
  size_t Headline(uint64_t path);

  void Discover(const Thread& thread, ThreadSources& known);
  bool Describe(Offset offset, const ThreadSources& known, Source& source);
  void ReadThread(const Thread& thread, ThreadSources& known, uint64_t now, bool is_main);
  void ReadHistograms(Source& source);
  Figures Counters(const Thread& thread, const Source& source, uint64_t now) const;
  uint64_t TicksOf(const Call& call, const Thread& thread, uint64_t now) const;
  uint64_t Nanoseconds(uint64_t ticks) const;

  const char* base_;
  double nanoseconds_per_tick_;
  PathSink path_sink_;
  std::unordered_map<Offset, ThreadSources> threads_;
  uint64_t reads_ = 0;
  Profile profile_;
  Figures vitals_;
  std::vector<size_t> headline_rows_;
};

}  // namespace ranktap::segment
