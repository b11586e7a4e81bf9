// Adds up the looks at one rank: its time in MPI, and how long it has stayed where it is. The
// Looker has one for each rank.

#pragma once

#include <cstdint>

#include "client/agent/stacks/look.h"

namespace ranktap::agent {

// What the looks at a rank have shown so far.
struct Seen {
  // The time since the rank was last seen to move: into MPI, out of it, or on to another call. A
  // poll counts as outside, since a loop of polls never stays in one.
  struct Stay {
    Look::Where where = Look::Where::kUnread;
    bool is_stopped = false;
    const Frame* call = nullptr;  // Outside MPI, the latest poll.
    const Frame* caller = nullptr;
    uint64_t time_ns = 0;
    uint64_t looks = 0;
    uint64_t polls = 0;
    uint64_t unread = 0;
  };

  uint64_t mpi_ns = 0;
  uint64_t file_ns = 0;  // In MPI's file calls.
  uint64_t unread_ns = 0;
  uint64_t looks = 0;
  uint64_t moves = 0;
  Stay stay;
};

class LookTally {
 public:
  // The look stands for `time_ns`, of which the rank could be watched for `watched_ns`.
  void Add(const Look& look, uint64_t time_ns, uint64_t watched_ns);

  const Seen& seen() const { return seen_; }

 private:
  bool HasMoved(const Look& look, Look::Where where);

  Seen seen_;
  Visit visit_;
  bool had_doubt_ = false;
};

}  // namespace ranktap::agent
