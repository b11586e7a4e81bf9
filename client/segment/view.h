// Checked access to a segment that may hold anything. It never writes. Reader, ThreadReader and the
// agent's ProgressWatch look through it.

#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "client/segment/counters.h"
#include "client/segment/layout.h"

namespace ranktap::segment {

// What a record counts: all that tells it from the other records under the same parent.
struct Identity {
  Kind kind{};
  std::string_view name;      // For a call, its function's.
  std::string_view profiler;  // Of a region.
  // Where a call is in the program, or where a communicator was made.
  std::string_view module;
  uint64_t module_offset = 0;
  int64_t index = 0;  // A peer's or a target's rank, or a communicator's size.
  bool is_poll = false;
};

// Gives the offset by which a site in compiled code is to go, so that several can be one. The
// function is empty for where a communicator was made.
using SiteMerger =
    std::function<uint64_t(std::string_view function, std::string_view module, uint64_t offset)>;

// The name of a site's path: its module, or a script's file.
inline std::string_view FileOfSite(std::string_view module) {
  return module.substr(0, module.find('\0'));
}

class View {
 public:
  // `segment` is kBytes long. It outlives the view, and so does any `merger`.
  View(const void* segment, double nanoseconds_per_tick, const SiteMerger* merger = nullptr)
      : header_(static_cast<const Header*>(segment)),
        nanoseconds_per_tick_(nanoseconds_per_tick),
        merger_(merger) {}

  const Header& header() const { return *header_; }

  template <class T>
  const T* At(Offset offset) const {
    return segment::At<T>(*header_, offset);
  }
  std::string_view NameAt(Offset offset) const;
  // The name of the profiler that a region of this name belongs to; empty for the default one.
  std::string_view ProfilerOf(Offset name) const;

  std::vector<Offset> Threads() const;
  // The oldest first.
  std::vector<Offset> RecordsAfter(const Thread& thread, Offset newest_known) const;
  // For an offset from RecordsAfter(). Empty unless it is a whole record of a kind with counters.
  std::optional<Identity> IdentityOf(Offset offset) const;
  std::optional<Identity> IdentityOf(const Call& call) const;

  // Each is a record's own counters at `now`, in ticks.
  Counters Read(const Region& region, const Extremes& extremes, uint64_t now) const;
  Counters Read(const Call& call, const Thread& thread, bool is_file, uint64_t now) const;
  Counters Read(const Communicator& communicator) const;
  static Counters Read(const Gauges& gauges);
  static Counters Read(const Peer& peer);
  static Counters Read(const Target& target);
  Counters Timed(uint64_t calls, uint64_t ticks) const;

  uint64_t Nanoseconds(uint64_t ticks) const;

 private:
  uint64_t TicksOf(const Call& call, const Thread& thread, uint64_t now) const;
  uint64_t Merged(std::string_view function, std::string_view module, uint64_t offset) const;

  const Header* header_;
  double nanoseconds_per_tick_;
  const SiteMerger* merger_;
};

}  // namespace ranktap::segment
