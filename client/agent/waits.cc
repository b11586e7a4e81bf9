#include "client/agent/waits.h"

#include <algorithm>

#include "core/model/path.h"
#include "core/text/text.h"

namespace ranktap::agent {
namespace {

using segment::Role;
using Wait = v1::Standing::Wait;

constexpr int kMostWaits = 64;
constexpr size_t kMostMemberships = 256;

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
  const auto is_same = [&](const Wait& other) {
    return other.kind() == wait.kind() && other.communicator() == wait.communicator() &&
           other.peer() == wait.peer() && other.tag() == wait.tag() &&
           other.sequence() == wait.sequence();
  };
  if (standing.waits_size() < kMostWaits && std::ranges::none_of(standing.waits(), is_same))
    *standing.add_waits() = standing.waits_size() < kMostWaits - 1 ? wait : Wait();
}

}  // namespace

v1::Place PlaceOfCall(const segment::View& view, const segment::Call* call) {
  v1::Place place;
  const auto site = call == nullptr ? std::nullopt : view.IdentityOf(*call);
  if (!site) return place;
  place.set_function(ValidUtf8(site->name));
  place.set_site(PathId(PathId(0, PathKind::kFunction, site->name), PathKind::kSite,
                        segment::FileOfSite(site->module), site->module_offset));
  return place;
}

Waits::Waits(const segment::View& view, const Process& process)
    : view_(view),
      process_(process),
      wildcards_(view.header().wildcards),
      requests_(ReadTable<segment::Pending>(view, view.header().requests)),
      memberships_(ReadTable<segment::Membership>(view, view.header().memberships)) {}

void Waits::Add(const segment::Call& call, const segment::Thread& thread, v1::Standing& standing) {
  if (call.role != Role::kTesting && call.role != Role::kRequests)
    return Add(call.role, call.partners, 0, standing);
  const size_t count = thread.waited_count;
  for (size_t i = 0; i < std::min(count, thread.waited.size()); ++i) {
    const uint64_t handle = thread.waited[i];
    if (const auto request = requests_.find(handle); request != requests_.end()) {
      Add(handle, *request->second, standing);
    } else if (const auto* copies = view_.At<segment::Thread::Entries>(thread.waited_entries)) {
      Add(handle, (*copies)[i], standing);
    }
  }
  // A loop of tests may take its requests one by one.
  if (call.role == Role::kTesting) {
    for (const auto& [handle, request] : requests_) Add(handle, *request, standing);
  } else if (count > thread.waited.size()) {
    Append({}, standing);
  }
}

// Open MPI's UCX layer gives one request, a variable of its library, for all sends that are
// complete at once. A real request is never in a library's image.
void Waits::Add(uint64_t handle, const segment::Pending& request, v1::Standing& standing) {
  if (!request.is_pending) return;
  if (request.role == Role::kSend) {
    if (!libraries_) libraries_ = process_.LibraryRanges();
    if (std::ranges::any_of(*libraries_, [&](const Process::Range& range) {
          return range.begin <= handle && handle < range.end;
        }))
      return;
  }
  Add(request.role, request.partners, request.sequence, standing);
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
  if (role == Role::kTarget) return add(Wait::TARGET, partners.to);
  if (role != Role::kSend) add(Wait::RECEIVE, partners.from);
  if (role == Role::kSend || role == Role::kExchange) add(Wait::SEND, partners.to);
}

void Waits::AddMemberships(v1::Standing& standing) const {
  const segment::FreedMemberships& freed = view_.header().freed_memberships;
  std::vector<const segment::Membership*> all;
  for (const auto& [handle, known] : memberships_) all.push_back(known);
  for (const segment::Membership& known : freed.ring) all.push_back(&known);
  const auto is_named = [&](const segment::Membership* known) {
    return known->id == segment::kWorldId ||
           std::ranges::count(standing.waits(), uint64_t{known->id}, &Wait::communicator) > 0;
  };
  // Nobody else can wait on one of a single member.
  std::erase_if(all, [&](const segment::Membership* known) {
    return known->id == 0 || (known->size == 1 && !is_named(known));
  });
  // One that has had collectives is more likely in use than one that has not.
  std::partition(std::partition(all.begin(), all.end(), is_named), all.end(),
                 [](const segment::Membership* known) { return known->collectives > 0; });

  standing.set_has_more_memberships(all.size() > kMostMemberships ||
                                    freed.count > freed.ring.size() ||
                                    view_.header().memberships.has_private_levels);
  all.resize(std::min(all.size(), kMostMemberships));
  for (const segment::Membership* known : all) *standing.add_memberships() = Encode(*known);
}

v1::Standing::Membership Waits::Encode(const segment::Membership& known) const {
  v1::Standing::Membership membership;
  membership.set_id(known.id);
  membership.set_number(known.number);
  membership.set_size(known.size);
  membership.set_collectives(known.collectives);
  for (uint64_t age = 0; age < std::min(membership.collectives(), known.calls.size()); ++age) {
    const uint32_t address = known.calls[(membership.collectives() - age) % known.calls.size()];
    const v1::Place place = PlaceOfCall(
        view_, view_.At<segment::Call>(address - static_cast<uint32_t>(view_.header().address)));
    membership.add_functions(place.function());
    membership.add_sites(place.site());
  }
  return membership;
}

}  // namespace ranktap::agent
