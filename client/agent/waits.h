// Works out whom a stuck rank waits for, from what it has stored in its segment (see
// client/segment/waits.h). The ProgressWatch uses it to fill in a v1::Standing.

#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "client/agent/proc/process.h"
#include "client/segment/view.h"
#include "ranktap/v1/diagnosis.pb.h"

namespace ranktap::agent {

// The call's function and site. Empty for null, or for a call that is not counted.
v1::Place PlaceOfCall(const segment::View& view, const segment::Call* call);

// Reads the rank's tables once, when it is made.
class Waits {
 public:
  // Both must outlive it.
  Waits(const segment::View& view, const Process& process);

  // Those of a call that the thread is in, or keeps making.
  void Add(const segment::Call& call, const segment::Thread& thread, v1::Standing& standing);
  // After the waits, since those that they name come first.
  void AddMemberships(v1::Standing& standing) const;

 private:
  void Add(segment::Role role, const segment::Partners& partners, uint64_t sequence,
           v1::Standing& standing) const;
  void Add(uint64_t handle, const segment::Pending& request, v1::Standing& standing);
  v1::Standing::Membership Encode(const segment::Membership& known) const;

  const segment::View& view_;
  const Process& process_;
  const segment::Wildcards wildcards_;
  absl::flat_hash_map<uint64_t, const segment::Pending*> requests_;  // Both by handle.
  absl::flat_hash_map<uint64_t, const segment::Membership*> memberships_;
  std::optional<std::vector<Process::Range>> libraries_;
};

}  // namespace ranktap::agent
