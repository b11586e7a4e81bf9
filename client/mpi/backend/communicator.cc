#include "client/mpi/backend/communicator.h"

#include <cstdlib>
#include <mutex>
#include <new>
#include <numeric>

#include "client/record/pages.h"

namespace ranktap::mpi::RANKTAP_MPI {
namespace {

constinit int attribute_key = MPI_KEYVAL_INVALID;
constinit std::mutex learning;
constinit const Communicator kUnknown;  // Stands in when there is no memory.

}  // namespace

void Communicator::Prepare() {
  const auto never_copy = [](MPI_Comm, int, void*, void*, void*, int* copied) {
    *copied = 0;
    return MPI_SUCCESS;
  };
  BARE(Comm_create_keyval)(never_copy, Forget, &attribute_key, nullptr);
  world_ = &Fetch(MPI_COMM_WORLD);
  world_handle_ = MPI_COMM_WORLD;
}

const Communicator& Communicator::Fetch(MPI_Comm handle) {
  const uint64_t generation = generation_;
  const auto attribute = [handle] {
    Communicator* communicator = nullptr;
    int found = 0;
    BARE(Comm_get_attr)(handle, attribute_key, &communicator, &found);
    return found != 0 ? communicator : nullptr;
  };
  Communicator* communicator = attribute();
  if (communicator == nullptr) {
    // Setting the attribute twice would delete it under the thread that set it first.
    const std::lock_guard lock(learning);
    communicator = attribute();
    if (communicator == nullptr) communicator = Learn(handle);
    if (communicator == nullptr) return kUnknown;
  }
  t_cache[SlotOf(handle)] = {handle, generation, communicator};
  return *communicator;
}

Communicator* Communicator::Learn(MPI_Comm handle) {
  const record::ErrnoKeeper keeper;
  void* memory = std::malloc(sizeof(Communicator));
  if (memory == nullptr) return nullptr;
  auto* communicator = new (memory) Communicator;
  int is_inter = 0;
  MPI_Group group{};
  BARE(Comm_rank)(handle, &communicator->rank);
  BARE(Comm_size)(handle, &communicator->size);
  BARE(Comm_test_inter)(handle, &is_inter);
  communicator->is_inter = is_inter != 0;
  (communicator->is_inter ? BARE(Comm_remote_group) : BARE(Comm_group))(handle, &group);
  BARE(Group_size)(group, &communicator->peers);
  communicator->MapToWorld(group);
  BARE(Group_free)(&group);
  BARE(Comm_set_attr)(handle, attribute_key, communicator);
  return communicator;
}

void Communicator::MapToWorld(MPI_Group group) {
  MPI_Group world{};
  BARE(Comm_group)(MPI_COMM_WORLD, &world);
  int likeness = MPI_UNEQUAL;
  BARE(Group_compare)(group, world, &likeness);
  // Translating is quadratic in some MPIs, so the commonest case goes without.
  auto* ranks =
      likeness == MPI_IDENT ? nullptr : static_cast<int*>(std::calloc(peers, 2 * sizeof(int)));
  if (likeness == MPI_IDENT) {
    first_ = 0;
    stride_ = 1;
  } else if (ranks != nullptr) {
    std::iota(ranks + peers, ranks + peers + peers, 0);
    BARE(Group_translate_ranks)(group, peers, ranks + peers, world, ranks);
    std::replace(ranks, ranks + peers, int{MPI_UNDEFINED}, -1);
    first_ = ranks[0];
    stride_ = peers > 1 ? ranks[1] - ranks[0] : 0;
    const auto uneven = [this](int rank, int next) { return next - rank != stride_; };
    if (std::adjacent_find(ranks, ranks + peers, uneven) != ranks + peers)
      std::swap(world_ranks_, ranks);
    std::free(ranks);
  }
  BARE(Group_free)(&world);
}

int Communicator::Forget(MPI_Comm handle, int /*key*/, void* attribute, void* /*unused*/) {
  if (handle == world_handle_) return MPI_SUCCESS;  // Others' callbacks may still use it.
  ++generation_;
  auto* communicator = static_cast<Communicator*>(attribute);
  std::free(communicator->world_ranks_);
  std::free(communicator);
  return MPI_SUCCESS;
}

}  // namespace ranktap::mpi::RANKTAP_MPI
