// The layout of the segment: the shared memory in which one rank keeps its figures. The rank writes
// it through client/record. Its agent reads it through a View, as does the rank's own region API.
//
//   offset 0                                            kMailOffset   kBytes
//   +--------+-----------------------------+-----------------+--------+
//   | Header | threads, records, names and | untouched pages | Mail   |
//   |        | tables, as allocated -->    |                 |        |
//   +--------+-----------------------------+-----------------+--------+
//   |<------ the rank writes, the agent reads -------------->| both   |
//
// Outside the Mail (see mail.h), the agent writes only Header.bell, and each Thread's flags and
// stack_request.
//
// A reader finds the records by following lists, each from newest to oldest:
//
//   Header.newest_thread -> Thread -> Thread -> ...
//                             | newest_record
//                             v
//                           Record -> Record -> ...      each may name a parent, an older record
//
// A record belongs to one thread, its owner. It never moves and is never freed. Only the owner
// writes it, except for Region.since_reset. The owner fills a new record in, and then links it into
// the list with a release store. After that its kind, parent and name stay fixed, and its counts
// only grow.
//
// So the owner never waits for a reader. A reader sees each value whole, but not all values at the
// same moment: it may see a call's count before its bytes.
//
// Records refer to each other by their offsets in the segment. A reader checks each offset, because
// a faulty program may have overwritten anything.
//
// The library and the agent are installed together, so the layout may change with kVersion.

#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>

#include "client/segment/clock.h"
#include "client/segment/mail.h"
#include "client/segment/stack_copy.h"
#include "client/segment/waits.h"
#include "core/model/metrics.h"

namespace ranktap::segment {

inline constexpr uint32_t kVersion = 7;
inline constexpr uint32_t kBytes = 32 << 20;
// Everything starts on a cache line of its own, so that threads share none.
inline constexpr uint32_t kAlignment = 64;

inline constexpr uint32_t kMailOffset = kBytes - sizeof(Mail);

// A longer name is shown by its start and its hash.
inline constexpr uint32_t kMaxNameBytes = 4096;

// From the start of the segment. Zero is none.
using Offset = uint32_t;

// A count that one thread adds to while others read it. With one writer, it needs no locked
// instruction.
class Counter {
 public:
  // It releases, so a reader that sees it also sees what the thread did before. Thread needs that.
  void Add(uint64_t amount) { arch::AddAndRelease(value_, amount); }
  uint64_t Read() const { return value_.load(); }

 private:
  std::atomic<uint64_t> value_{0};
};

// Total time in one word, so that it can be read while it runs. When stopped, the word is twice the
// total. Start() subtracts twice the clock and adds one, so an odd word means that it is running.
class Stopwatch {
 public:
  void Start(uint64_t now) { word_.Add(1 - 2 * now); }
  void Stop(uint64_t now) { word_.Add(2 * now - 1); }

  bool is_running() const { return word_.Read() % 2 == 1; }

  // In ticks. `now` must have been read before this call, or a stopwatch that has stopped since
  // would seem to go back later.
  uint64_t Read(uint64_t now) const {
    uint64_t word = word_.Read();
    if (word % 2 == 1) word += 2 * now - 1;
    return std::max<int64_t>(static_cast<int64_t>(word), 0) / 2;
  }

 private:
  Counter word_;
};

// A name in the segment. Its bytes and a null follow this struct. It never changes.
struct Name {
  uint64_t hash;  // Of the text and the profiler.
  uint32_t size;
  Offset profiler;  // For a region of a Profiler other than the default one.
};

struct Profiler {
  Offset name = 0;
};

enum class Kind : uint32_t {
  kRegion = 1,
  kEpoch,
  kGauges,
  kFunction,
  kCall,
  kPeer,
  kCommunicator,
  kValue,
  kMark,
  kTarget,
};

struct Record {
  Kind kind{};
  Offset previous = 0;  // The thread's next older record.
  Offset parent = 0;
  Offset name = 0;
};

// A double that its owner changes while others read it. Relaxed, as nothing depends on it.
class Real {
 public:
  void Set(double value) { value_.store(value, std::memory_order_relaxed); }
  void Add(double amount) { Set(Read() + amount); }
  double Read() const { return value_.load(std::memory_order_relaxed); }

 private:
  std::atomic<double> value_{0};
};

// The shortest and the longest of some calls, in ticks. Relaxed, as nothing depends on them.
struct Extremes {
  bool Covers(int64_t ticks) const {
    return ticks >= shortest.load(std::memory_order_relaxed) &&
           ticks <= longest.load(std::memory_order_relaxed);
  }
  void Cover(int64_t ticks) {
    if (ticks < shortest.load(std::memory_order_relaxed))
      shortest.store(ticks, std::memory_order_relaxed);
    if (ticks > longest.load(std::memory_order_relaxed))
      longest.store(ticks, std::memory_order_relaxed);
  }

  std::atomic<int64_t> shortest{INT64_MAX};
  std::atomic<int64_t> longest{0};
};

// A thread has one tree for all profilers and epochs, and the reader takes them apart. Its root has
// no parent and counts nothing. Next come the epochs, which are Regions of Kind::kEpoch, and then
// each region hangs from the one that was innermost when it began, of whichever profiler.
//
// A call counts where it begins, and its duration where it ends.
struct Region : Record {
  static constexpr Kind kKind = Kind::kRegion;

  Extremes ever;
  // For its owner alone, as is `text`.
  void* gauges = nullptr;
  uint64_t key = 0;
  Region* next = this;    // The one that was begun after it last time.
  uint64_t constant = 0;  // A text that has named it and cannot change; see api/constants.h.

  alignas(kAlignment) Counter calls;
  Stopwatch time;
  Counter ended_calls;
  Counter ended_ticks;
  Real squared_ticks;
  Extremes since_reset;   // The one thing that another thread writes: a reset empties it.
  const char* text = "";  // Its name, if it is a region of the default profiler.
};

// The gauge totals of the parent, a Region, in the order of kGaugeMetrics.
struct Gauges : Record {
  static constexpr Kind kKind = Kind::kGauges;

  std::array<Real, kGaugeMetrics.size()> totals;
};

// Bucket b counts the values of at least 2^(b - 1) and under 2^b; bucket 0, zeros.
struct Histogram {
  // Of a value that would be negative, the sign is ignored.
  Counter& BucketOf(uint64_t value) { return buckets[arch::HighestBit(2 * value + 1)]; }
  void Count(uint64_t value) { BucketOf(value).Add(1); }

  std::array<Counter, 64> buckets;
};

// An MPI function that the thread has called. The parent is the root or an epoch.
struct Function : Record {
  static constexpr Kind kKind = Kind::kFunction;

  Histogram sizes;      // Bytes.
  Histogram durations;  // Nanoseconds.
};

struct Sends {
  Counter bytes;
  Counter messages;
};

// Calls of one function from one site in one region, which is the parent. The name is the site's
// module; there is none if the site is unknown. For a line of Python, the name is its file, a null
// and its function, and the offset is the line's number.
struct Call : Record {
  static constexpr Kind kKind = Kind::kCall;

  bool is_poll() const { return role == Role::kProbing || role == Role::kTesting; }

  Counter calls;
  Counter ticks;       // Of the calls that have returned. See Thread.call.
  Counter lead_ticks;  // From the end of the thread's call before.
  Counter received_bytes;
  Counter received_messages;
  Sends sent;  // Leaves out what its Peers hold.
  Offset function = 0;
  Role role{};
  uint64_t module_offset = 0;
  Partners partners;  // Those of its latest call.
};

// What the parent, a Call, sent to one rank.
struct Peer : Record {
  static constexpr Kind kKind = Kind::kPeer;

  Sends sent;
  int32_t rank = 0;  // In MPI_COMM_WORLD; -1 for a process outside it.
};

// What the parent, a one-sided Call, moved to and from one rank. The Call counts it too.
struct Target : Record {
  static constexpr Kind kKind = Kind::kTarget;

  Sends sent;
  Sends received;
  int32_t rank = 0;  // As for a Peer.
};

// The thread's calls on the communicators of one label, which is the name. The parent is the root
// or an epoch.
struct Communicator : Record {
  static constexpr Kind kKind = Kind::kCommunicator;

  Counter calls;
  Counter ticks;
  int32_t size = 0;
  Offset module = 0;  // With the offset, the site that made them, if that is their label.
  uint64_t module_offset = 0;
};

// What the thread last gave to ranktap_value. It has no parent.
struct Value : Record {
  static constexpr Kind kKind = Kind::kValue;

  Counter settings;
  Real number;
  Real total;  // For progress.
  std::atomic<uint64_t> set_at{0};
  double first_number = 0;
  uint64_t first_set_at = 0;
};

// The numbers of v1::Event::Kind.
enum class Occasion : uint32_t { kMark = 1, kEpochBegin, kEpochEnd };

// A moment on the timeline, with the name for its text. It has no parent.
struct Mark : Record {
  static constexpr Kind kKind = Kind::kMark;

  Occasion occasion{};
  uint64_t at = 0;
};

struct Thread {
  Offset previous = 0;
  std::atomic<Offset> newest_record{0};

  // The address of its outermost Call while that lasts, else zero; and when that last changed.
  // `since` is stored first, and `call` is cleared before the Call's ticks grow. So a reader that
  // takes the ticks, `call`, `since` and `call` again never counts a stretch twice.
  std::atomic<uintptr_t> call{0};
  std::atomic<uint64_t> since{0};
  Posted<uintptr_t> last_call;  // What `call` was last.

  // Each keeps the thread off a hot path. Anyone may set them, after changing what those do not
  // look at, such as the epoch or Header.bell.
  std::atomic<bool> slow_calls{true};
  std::atomic<bool> slow_regions{true};

  // The calls of a burst (see burst_pace.h) may go untimed only on a thread that the agent watches,
  // and only until its next look, which clears `may_skip`. So a call that begins after a long pause
  // is timed. So is one that is under way at a look, from `since`. Relaxed: late is good enough.
  Posted<bool> is_watched;
  Posted<bool> may_skip;

  std::atomic<uintptr_t> stack_request{0};  // See stack_copy.h.

  // The handles of its latest wait or test.
  Posted<uint32_t> waited_count;
  std::array<Posted<uint64_t>, 64> waited;
  // Of copies of their entries, once Header.requests has private levels; until then zero.
  using Entries = std::array<Pending, 64>;
  Posted<Offset> waited_entries;

  // The ticks outside MPI from each poll that found nothing to a poll that came next.
  Counter between_polls;
};

// How far a rank has come. Stored with release, after the fields that it makes valid.
enum class Phase : uint32_t {
  kNoMpi,
  kInitializing,
  kInitialized,  // rank, ranks, main_thread and mpi_library are valid.
  kAborting,     // abort_code is valid.
  kFinalized,
  kBetweenSessions,  // Its last MPI session is closed. It may end, or open another.
};

// What the figures cannot show. Each is a bit of Header.caveats.
enum Caveat : uint32_t {
  kFoldedRegions = 1 << 0,
  kFoldedTraffic = 1 << 1,
  kOutOfMemory = 1 << 2,
  kAnotherTool = 1 << 3,
  kPaused = 1 << 4,
  kExchangesEstimated = 1 << 5,
  kFoldedEpochs = 1 << 6,
  kDroppedMarks = 1 << 7,
  kNoCounters = 1 << 8,
  kNoMemoryGauge = 1 << 9,
  kDroppedGauges = 1 << 10,
  kPollsEstimated = 1 << 11,
  kUnknownPython = 1 << 12,
  kBurstsEstimated = 1 << 13,
};

struct Header {
  // Set before the agent is given the segment.
  uint32_t version = kVersion;
  uint32_t uses_counter = 0;  // See Clock::Of.
  Instant origin;
  uintptr_t address = 0;    // Of the segment, in the rank.
  char program[1024] = {};  // Its arguments, each ended by a null.

  std::atomic<Phase> phase{Phase::kNoMpi};
  int32_t rank = 0;
  int32_t ranks = 1;
  int32_t abort_code = 0;
  int32_t main_thread_id = 0;  // The kernel's, of the thread that initialised MPI.
  char mpi_library[128] = {};
  Wildcards wildcards;
  int32_t threads_at_init = 0;  // Zero unless any thread may call MPI at any time.

  std::atomic<bool> is_paused{false};
  // Whether it has ever shared a communicator with processes of another MPI_COMM_WORLD.
  std::atomic<bool> knows_outsiders{false};
  // The signal whose handler it was in when it exited or called MPI_Abort, or zero.
  std::atomic<int32_t> handled_signal{0};

  // In ticks; zero until then. The rank's time runs from its first region or the return of
  // MPI_Init to its exit.
  std::atomic<uint64_t> started_at{0};
  std::atomic<uint64_t> stopped_at{0};
  std::atomic<uint64_t> cpu_nanoseconds_at_start{0};

  std::atomic<Offset> newest_thread{0};
  std::atomic<Offset> main_thread{0};  // The one that initialised MPI, or else the first.
  std::atomic<uint32_t> caveats{0};
  std::atomic<uint64_t> misuses{0};

  std::atomic<Offset> stack_copy{0};
  // The address of the state of a thread that has called MPI from Python, or zero.
  std::atomic<uint64_t> python_thread{0};
  // "ValueError at sim.py:13 relax". The flag is stored after it.
  char uncaught_exception[256] = {};
  std::atomic<bool> has_uncaught_exception{false};

  // For a leader; see mail.h. The size is stored last, with release.
  int32_t tree_position = 0;
  std::atomic<int32_t> tree_size{0};
  Counter tree_ticks;
  // The agent rings it when there may be mail to carry.
  std::atomic<bool> bell{false};

  HandleLevels requests;  // Of Pending.
  HandleLevels memberships;
  FreedMemberships freed_memberships;
  Samples samples;
};

// Null unless a T can lie at `offset`.
template <class T>
const T* At(const Header& header, Offset offset) {
  const bool sound =
      offset >= sizeof(Header) && offset <= kBytes - sizeof(T) && offset % kAlignment == 0;
  return sound ? reinterpret_cast<const T*>(reinterpret_cast<const char*>(&header) + offset)
               : nullptr;
}

inline void TellAllThreads(Header& header) {
  Offset offset = header.newest_thread.load(std::memory_order_acquire);
  // A scribbled list may be a cycle.
  for (size_t left = kBytes / kAlignment; left > 0 && At<Thread>(header, offset) != nullptr;
       --left) {
    Thread& thread = const_cast<Thread&>(*At<Thread>(header, offset));
    thread.slow_calls = true;
    thread.slow_regions = true;
    offset = thread.previous;
  }
}

static_assert(std::atomic<uint64_t>::is_always_lock_free, "or it could not be shared");
static_assert(sizeof(Region) == 2 * kAlignment && sizeof(Peer) <= kAlignment);
static_assert(sizeof(Communicator) <= kAlignment);

// What a rank says to its agent: one byte on a connection of its own, so that the rank holds no
// descriptor that the program could close.
enum class Request : char {
  kAttach = 'a',  // Comes with the segment's memfd.
  kLook = 'l',    // The phase has changed.
  kSave = 's',    // As kLook, and the agent hangs up once the figures are safe.
};

// Where the agent finds the listening socket that the first rank made for it.
inline constexpr int kListenerDescriptor = 3;

}  // namespace ranktap::segment
