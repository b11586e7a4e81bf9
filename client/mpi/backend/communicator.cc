#include "client/mpi/backend/communicator.h"

#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <new>
#include <numeric>

#include "client/mpi/backend/world.h"
#include "client/mpi/handle_table.h"
#include "client/record/pages.h"

namespace ranktap::mpi::RANKTAP_MPI {
namespace {

constinit int attribute_key = 0;
constinit std::mutex learning;
constinit HandleTable<CallKey> makers;
[[gnu::tls_model("initial-exec")]] constinit thread_local Communicator::Freeing* t_freeing =
    nullptr;
constinit Communicator unknown;  // Stands in when there is no memory.

Neighbours NeighboursIn(MPI_Comm handle, int rank) {
  Neighbours neighbours;
  int topology = MPI_UNDEFINED;
  int count = 0;
  BARE(Topo_test)(handle, &topology);
  if (topology == MPI_DIST_GRAPH) {
    BARE(Dist_graph_neighbors_count)(handle, &neighbours.sources, &neighbours.destinations, &count);
  } else if (topology == MPI_GRAPH) {
    BARE(Graph_neighbors_count)(handle, rank, &count);
    neighbours = {count, count};
  } else if (topology == MPI_CART) {
    BARE(Cartdim_get)(handle, &count);
    neighbours = {2 * count, 2 * count};
    for (int block = 0; block < std::min(2 * count, 64); ++block) {
      int sides[2] = {};
      BARE(Cart_shift)(handle, block / 2, 1, &sides[0], &sides[1]);
      if (sides[block % 2] == MPI_PROC_NULL) neighbours.missing |= uint64_t{1} << block;
    }
  }
  return neighbours;
}

}  // namespace

void Communicator::Prepare() {
  BARE(Comm_create_keyval)(NeverCopy, Forget, &attribute_key, nullptr);
  if (world_ == nullptr) world_ = &unknown;
  ++generation_;
}

void Communicator::MeetTheWorld() {
  Fetch(MPI_COMM_SELF);  // First in, so that it outlasts the program's attributes.
  world_ = &Fetch(MPI_COMM_WORLD);
  world_handle_ = MPI_COMM_WORLD;
}

void Communicator::NoteOrigin(MPI_Comm handle, CallKey maker) {
  CallKey* entry = handle == MPI_COMM_NULL ? nullptr : makers.FindOrAdd(WordOf(handle));
  if (entry != nullptr) *entry = maker;
}

void Communicator::Rename(MPI_Comm handle) {
  Communicator& communicator = Of(handle);
  const std::lock_guard lock(learning);
  communicator.Label(handle);
  ++generation_;
}

Communicator& Communicator::Fetch(MPI_Comm handle) {
  for (const Freeing* freeing = t_freeing; freeing != nullptr; freeing = freeing->outer_) {
    if (freeing->handle_ == handle) return *freeing->communicator_;
  }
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
    if (communicator == nullptr) return unknown;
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
  BARE(Comm_rank)(handle, &communicator->rank);
  BARE(Comm_size)(handle, &communicator->size);
  BARE(Comm_test_inter)(handle, &is_inter);
  communicator->is_inter = is_inter != 0;
  (is_inter != 0 ? BARE(Comm_remote_size) : BARE(Comm_size))(handle, &communicator->peers);
  if (is_inter == 0) communicator->neighbours = NeighboursIn(handle, communicator->rank);
  if (const CallKey* maker = makers.Find(WordOf(handle))) communicator->maker_ = *maker;
  communicator->Label(handle);
  BARE(Comm_set_attr)(handle, attribute_key, communicator);
  return communicator;
}

// By the program's name for it, or else by where it was made.
void Communicator::Label(MPI_Comm handle) {
  static_assert(sizeof label.name >= 128);  // The largest MPI_MAX_OBJECT_NAME.
  int length = 0;
  BARE(Comm_get_name)(handle, label.name, &length);
  const bool has_maker = length == 0 && maker_.word != 0;
  if (length == 0)
    std::snprintf(label.name, sizeof label.name, "%s",
                  has_maker ? NameOf(maker_.function()) : "(unnamed)");
  label.size = size + (is_inter ? peers : 0);
  label.site = has_maker ? maker_.site() : 0;
  label.key = Mix(Mix(Hash(label.name), label.site), label.size);
}

void Communicator::MapToWorld(MPI_Comm handle) {
  const record::ErrnoKeeper keeper;
  const std::lock_guard lock(learning);
  if (is_mapped_ || peers == 0) return;
  MPI_Group group{};
  (is_inter ? BARE(Comm_remote_group) : BARE(Comm_group))(handle, &group);
  const World world;
  const bool is_world = world.Is(group);
  auto* ranks = is_world ? nullptr : static_cast<int*>(std::calloc(peers, 2 * sizeof(int)));
  if (is_world) {
    first_ = 0;
    stride_ = 1;
  } else if (ranks != nullptr) {
    std::iota(ranks + peers, ranks + peers + peers, 0);
    world.Translate(group, {ranks + peers, ranks + peers + peers}, ranks);
    first_ = ranks[0];
    stride_ = peers > 1 ? ranks[1] - ranks[0] : 0;
    const auto uneven = [this](int rank, int next) { return next - rank != stride_; };
    if (std::adjacent_find(ranks, ranks + peers, uneven) != ranks + peers)
      std::swap(world_ranks_, ranks);
    std::free(ranks);
  }
  is_mapped_.store(true, std::memory_order_release);
  BARE(Group_free)(&group);
}

int Communicator::Forget(MPI_Comm handle, int /*key*/, void* attribute, void* /*unused*/) {
  if (handle == world_handle_) return MPI_SUCCESS;  // Others' callbacks may still use it.
  ++generation_;
  auto* communicator = static_cast<Communicator*>(attribute);
  for (Freeing* freeing = t_freeing; freeing != nullptr; freeing = freeing->outer_) {
    if (freeing->communicator_ != communicator) continue;
    freeing->is_forgotten_ = true;
    return MPI_SUCCESS;
  }
  Destroy(communicator);
  return MPI_SUCCESS;
}

void Communicator::Destroy(Communicator* communicator) {
  std::free(communicator->world_ranks_);
  std::free(communicator);
}

Communicator::Freeing::Freeing(MPI_Comm handle)
    : handle_(handle), communicator_(&Of(handle)), outer_(std::exchange(t_freeing, this)) {}

Communicator::Freeing::~Freeing() {
  t_freeing = outer_;
  ++generation_;
  if (is_forgotten_) Destroy(communicator_);
}

}  // namespace ranktap::mpi::RANKTAP_MPI
