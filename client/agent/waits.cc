#include "client/agent/waits.h"

#include "client/mpi/function.h"

namespace ranktap::agent {
namespace {

using segment::Role;
using Wait = v1::Standing::Wait;

constexpr int kMostWaits = 64;
constexpr int kMostMemberships = 256;

template <class Value>
absl::flat_hash_map<uint64_t, const Value*> ReadTable(const segment::View& view,
                                                      const segment::HandleLevels& table) {
  absl::flat_hash_map<uint64_t, const Value*> values;
  for (const auto& level : table.levels) {
    const uint64_t offset = level.offset;
    const uint64_t slots = level.slots;
    const uint64_t slot_bytes = level.slot_bytes;
    const char* slot = view.At<char>(offset);
    if (slot == nullptr || slot_bytes % 8 != 0 || slot_bytes < 8 + sizeof(Value) ||
        offset + slots * slot_bytes > segment::kBytes)
      continue;
    for (uint64_t left = slots; left > 0; --left, slot += slot_bytes) {
      if (const uint64_t handle = *reinterpret_cast<const segment::Posted<uint64_t>*>(slot);
          handle != 0)
        values[handle] = reinterpret_cast<const Value*>(slot + 8);
    }
  }
  return values;
}

// What does not fit is still a wait, for partners unknown.
void Append(const Wait& wait, v1::Standing& standing) {
  if (standing.waits_size() < kMostWaits)
    *standing.add_waits() = standing.waits_size() < kMostWaits - 1 ? wait : Wait();
}

}  // namespace

Waits::Waits(const segment::View& view)
    : wildcards_(view.header().wildcards),
      requests_(ReadTable<segment::Pending>(view, view.header().requests)),
      memberships_(ReadTable<segment::Membership>(view, view.header().memberships)) {}

void Waits::Add(const segment::Call& call, const segment::Thread& thread,
                v1::Standing& standing) const {
  if (call.role == Role::kTesting) {
    for (const auto& [handle, request] : requests_) Add(*request, standing);
  } else if (call.role == Role::kRequests) {
    const size_t count = thread.waited_count;
    for (size_t i = 0; i < std::min(count, thread.waited.size()); ++i) {
      if (const auto request = requests_.find(thread.waited[i]); request != requests_.end())
        Add(*request->second, standing);
    }
    if (count > thread.waited.size()) Append({}, standing);
  } else {
    Add(call.role, call.partners, 0, standing);
  }
}

void Waits::Add(const segment::Pending& request, v1::Standing& standing) const {
  if (request.is_pending) Add(request.role, request.partners, request.sequence, standing);
}

// A `sequence` of zero is the communicator's latest.
void Waits::Add(Role role, const segment::Partners& partners, uint64_t sequence,
                v1::Standing& standing) const {
  if (role == Role::kNothing || role == Role::kFinalize) return;
  const auto found = memberships_.find(partners.communicator);
  if (role == Role::kUnknown || found == memberships_.end() || found->second->id == 0)
    return Append({}, standing);
  const segment::Membership& membership = *found->second;
  Wait wait;
  wait.set_communicator(membership.id);
  if (role == Role::kCollective) {
    wait.set_kind(Wait::COLLECTIVE);
    wait.set_sequence(sequence != 0 ? sequence : uint64_t{membership.collectives});
    return Append(wait, standing);
  }
  const auto add = [&](Wait::Kind kind, const segment::Envelope& envelope) {
    if (envelope.peer == wildcards_.proc_null) return;
    wait.set_kind(kind);
    wait.set_peer(envelope.peer == wildcards_.any_source ? -1
                                                         : membership.first_peer + envelope.peer);
    wait.set_tag(envelope.tag == wildcards_.any_tag ? -1 : int32_t{envelope.tag});
    Append(wait, standing);
  };
  if (role != Role::kSend) add(Wait::RECEIVE, partners.from);
  if (role == Role::kSend || role == Role::kExchange) add(Wait::SEND, partners.to);
}

void Waits::AddMemberships(v1::Standing& standing) const {
  for (const auto& [handle, known] : memberships_) {
    const bool has_room =
        standing.memberships_size() < kMostMemberships || known->id == segment::kWorldId;
    if (known->id == 0 || !has_room) continue;
    v1::Standing::Membership& membership = *standing.add_memberships();
    membership.set_id(known->id);
    membership.set_number(known->number);
    membership.set_size(known->size);
    membership.set_collectives(known->collectives);
    for (uint64_t functions = known->functions; functions != 0; functions >>= 16)
      membership.add_functions(
          mpi::kFunctionNames[(functions & 0xffff) % std::size(mpi::kFunctionNames)]);
  }
}

}  // namespace ranktap::agent
