#include "client/mpi/backend/membership.h"

#include <mutex>

#include "client/mpi/backend/world.h"
#include "client/record/process.h"
#include "core/model/sampling.h"

namespace ranktap::mpi::RANKTAP_MPI {
namespace {

constinit std::mutex counting;
// How many have been made of each set of members, among those that have no parent to count them.
constinit HandleTable<uint64_t> orphans;

// In the world, or -1.
int FirstMember(MPI_Comm comm, Plain::Comm_group* group_of) {
  MPI_Group group{};
  group_of(comm, &group);
  const int rank = World().Translate(group, 0);
  BARE(Group_free)(&group);
  return rank;
}

void Enrol(uint64_t handle, uint64_t id, int number, int size, int first_peer) {
  if (segment::Membership* membership = memberships.FindOrAdd(handle))
    *membership = {id, 0, {}, 0, number, size, first_peer};
}

uint64_t IdOfChild(const segment::Membership* parent, uint64_t members) {
  return parent == nullptr || parent->id == 0 ? 0
                                              : Mix(Mix(parent->id, parent->collectives), members);
}

uint64_t IdOfOrphan(uint64_t members) {
  const std::lock_guard lock(counting);
  uint64_t* count = orphans.FindOrAdd(members);
  return count == nullptr ? 0 : Mix(members, ++*count);
}

}  // namespace

void JoinTheWorld() {
  int rank = 0;
  int size = 0;
  BARE(Comm_rank)(MPI_COMM_WORLD, &rank);
  BARE(Comm_size)(MPI_COMM_WORLD, &size);
  Enrol(WordOf(MPI_COMM_WORLD), segment::kWorldId, rank, size, 0);
  Enrol(WordOf(MPI_COMM_SELF), Mix(segment::kWorldId, rank), 0, 1, 0);
}

// Between two groups, the members of the one with the lower first member come first.
void Join(MPI_Comm made, MPI_Comm parent) {
  if (made == MPI_COMM_NULL) return;
  const record::ErrnoKeeper keeper;
  const bool is_inter = !IsIntracommunicator(made);
  int rank = 0;
  int size = 0;
  int remote_size = 0;
  BARE(Comm_rank)(made, &rank);
  BARE(Comm_size)(made, &size);
  if (is_inter) BARE(Comm_remote_size)(made, &remote_size);
  const int first = FirstMember(made, BARE(Comm_group));
  const int remote_first = is_inter ? FirstMember(made, BARE(Comm_remote_group)) : first;
  if (first < 0 || remote_first < 0) {
    MeetOutsiders();
    return Leave(WordOf(made));
  }

  const uint64_t members =
      Mix(Mix(std::min(first, remote_first), std::max(first, remote_first)), size + remote_size);
  // The two groups of a new intercommunicator each have a parent of their own.
  const bool has_parent = parent != MPI_COMM_NULL && !(is_inter && IsIntracommunicator(parent));
  const uint64_t id =
      has_parent ? IdOfChild(memberships.Find(WordOf(parent)), members) : IdOfOrphan(members);
  Enrol(WordOf(made), id, rank + (remote_first < first ? remote_size : 0), size + remote_size,
        remote_first > first ? size : 0);
}

void JoinCopy(uint64_t made, MPI_Comm parent, Function maker) {
  const segment::Membership* original = memberships.Find(WordOf(parent));
  if (original == nullptr) return Leave(made);
  Enrol(made, IdOfChild(original, static_cast<uint64_t>(maker)), original->number, original->size,
        original->first_peer);
}

void MeetOutsiders() {
  if (record::Arena* arena = record::ThisArena()) arena->header().knows_outsiders = true;
}

void Leave(uint64_t handle) {
  segment::Membership* membership = memberships.Find(handle);
  if (membership == nullptr) return;
  if (record::Arena* arena = record::ThisArena();
      arena != nullptr && membership->id != 0 && membership->size > 1) {
    segment::FreedMemberships& freed = arena->header().freed_memberships;
    freed.ring[freed.count++ % freed.ring.size()] = *membership;
  }
  membership->id = 0;
}

void Sample(segment::Membership& membership) {
  const uint64_t sequence = membership.collectives;
  membership.next_sample = NextSample(sequence + 1);
  const record::Recorder* recorder = record::t_recorder;
  const bool is_between_groups = membership.first_peer != 0;
  if (NextSample(sequence) != sequence || membership.id == 0 || membership.size == 1 ||
      is_between_groups)
    return;
  segment::Samples& samples = recorder->records.arena().header().samples;
  const uint64_t serial = samples.taken++;
  segment::Samples::Sample& sample = samples.ring[serial % samples.ring.size()];
  sample.serial = 0;
  sample.communicator = membership.id;
  sample.sequence = sequence;
  sample.ticks = recorder->Now() - recorder->since;
  sample.size = membership.size;
  sample.serial = serial + 1;
}

}  // namespace ranktap::mpi::RANKTAP_MPI
