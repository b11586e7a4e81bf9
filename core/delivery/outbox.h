// What a sender has to say about one job, kept so that it can be sent again. Each part (a window or
// a snapshot, say) gets a sequence number when it is put. The Uplink owns one, and uses it from one
// thread. Its two readers each keep their own place:
//
//                         +--------+ -- After(written) ---> Stream --> collector
//   Uplink --- Put() ---> | Outbox | <- Acknowledge() ----- the collector's receipts
//                         +--------+ -- After(spilled) ---> Spill ---> journal

#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "ranktap/v1/ingest.pb.h"

namespace ranktap {

// A window is what changed in some periods, and a snapshot is one rank's totals. A path names what
// a row is about, such as a region or a call site.
//
// Parts are read in the order in which they were put.
//
// Reading from sequence zero tells a collector that knows nothing all that still holds: the job,
// every path and event, the latest snapshot of each rank, and the windows and stacks that nobody
// has acknowledged. Only windows pile up. Past a limit the old ones merge into coarser ones, so
// detail is given up before any total.
class Outbox {
 public:
  explicit Outbox(size_t window_bytes_limit = 4 << 20) : limit_(window_bytes_limit) {}

  // Takes the parts of a delivery, each of which replaces what it makes obsolete.
  void Put(const v1::Delivery& delivery);

  // The parts after `sequence`, up to about 128 KiB, since a collector holds a delivery from every
  // node. The result's sequence() is that of the last part which it covers.
  v1::Delivery After(uint64_t sequence) const;

  // Forgets the windows and stacks up to `sequence`.
  void Acknowledge(uint64_t sequence);

  // The sequence of the last part put.
  uint64_t newest() const { return newest_; }

 private:
  // The field of Delivery that a part fills, and which job, path, rank or node it is about.
  using Subject = std::pair<int, uint64_t>;

  // Serialised, which takes a fraction of the memory.
  struct Part {
    int field;
    std::string bytes;
  };

  void Replace(Subject subject, const google::protobuf::MessageLite& part);
  v1::Window WindowAt(uint64_t sequence) const;
  void ForgetOldestWindow();
  void Coarsen();

  // The limit grows to hold this many of the largest window. With less room, one could be dropped
  // before it had been sent.
  static constexpr size_t kLeastLimitInWindows = 4;

  size_t limit_;
  uint64_t newest_ = 0;
  v1::Job job_;
  std::map<uint64_t, Part> parts_;  // By sequence.
  absl::flat_hash_map<Subject, uint64_t> sequences_;
  std::map<uint64_t, size_t> window_sizes_;  // By sequence.
  size_t window_bytes_ = 0;
  std::map<uint64_t, Subject> stacks_subjects_;  // By sequence.
};

}  // namespace ranktap
