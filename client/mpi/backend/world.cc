#include "client/mpi/backend/world.h"

#include <cstdlib>
#include <utility>

namespace ranktap::mpi::RANKTAP_MPI {
namespace {

struct OpenSession {
  MPI_Session handle;
  OpenSession* next;
};

constinit std::atomic<bool> has_comm_world;
constinit std::mutex sessions_mutex;
constinit OpenSession* sessions = nullptr;

}  // namespace

void SetHasCommWorld(bool has_it) { has_comm_world = has_it; }
bool HasCommWorld() { return has_comm_world; }

void AddSession(MPI_Session session) {
  auto* added = static_cast<OpenSession*>(std::malloc(sizeof(OpenSession)));
  const std::lock_guard lock(sessions_mutex);
  if (added != nullptr) *added = {session, std::exchange(sessions, added)};
}

bool RemoveSession(MPI_Session session) {
  const std::lock_guard lock(sessions_mutex);
  for (OpenSession** link = &sessions; *link != nullptr; link = &(*link)->next) {
    if ((*link)->handle != session) continue;
    std::free(std::exchange(*link, (*link)->next));
    return true;
  }
  return false;
}

bool HasSession() {
  const std::lock_guard lock(sessions_mutex);
  return sessions != nullptr;
}

World::World() : lock_(sessions_mutex) {
  if (has_comm_world) {
    BARE(Comm_group)(MPI_COMM_WORLD, &group_);
  } else if (sessions != nullptr && BARE(Group_from_session_pset)(sessions->handle, "mpi://WORLD",
                                                                  &group_) != MPI_SUCCESS) {
    group_ = {};
  }
}

World::~World() {
  if (group_ != MPI_Group{}) BARE(Group_free)(&group_);
}

int World::rank() const {
  int rank = 0;
  if (group_ != MPI_Group{}) BARE(Group_rank)(group_, &rank);
  return rank;
}

int World::size() const {
  int size = 1;
  if (group_ != MPI_Group{}) BARE(Group_size)(group_, &size);
  return size;
}

bool World::Is(MPI_Group group) const {
  int likeness = 0;
  return group_ != MPI_Group{} && BARE(Group_compare)(group, group_, &likeness) == MPI_SUCCESS &&
         likeness == MPI_IDENT;
}

void World::Translate(MPI_Group group, std::span<const int> members, int* numbers) const {
  const auto count = static_cast<int>(members.size());
  std::fill_n(numbers, count, -1);
  if (group_ != MPI_Group{})
    BARE(Group_translate_ranks)(group, count, members.data(), group_, numbers);
  std::replace(numbers, numbers + count, MPI_UNDEFINED, -1);
}

int World::Translate(MPI_Group group, int member) const {
  int number = -1;
  Translate(group, {&member, 1}, &number);
  return number;
}

}  // namespace ranktap::mpi::RANKTAP_MPI
