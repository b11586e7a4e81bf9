// Works out whom a stuck rank waits for, from what it has stored in its segment (see
// client/segment/waits.h). The ProgressWatch uses it to fill in a v1::Standing.

#pragma once

#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "client/segment/view.h"
#include "ranktap/v1/diagnosis.pb.h"

namespace ranktap::agent {

// Reads the rank's tables once, when it is made.
class Waits {
 public:
  explicit Waits(const segment::View& view);

  // Those of a call that the thread is in, or keeps making.
  void Add(const segment::Call& call, const segment::Thread& thread, v1::Standing& standing) const;
  void AddMemberships(v1::Standing& standing) const;

 private:
  void Add(segment::Role role, const segment::Partners& partners, uint64_t sequence,
           v1::Standing& standing) const;
  void Add(const segment::Pending& request, v1::Standing& standing) const;

  const segment::Wildcards wildcards_;
  absl::flat_hash_map<uint64_t, const segment::Pending*> requests_;  // Both by handle.
  absl::flat_hash_map<uint64_t, const segment::Membership*> memberships_;
};

}  // namespace ranktap::agent
