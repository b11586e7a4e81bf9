#include "client/mpi/backend/windows.h"

#include <atomic>
#include <cstdlib>
#include <utility>

#include "client/mpi/backend/world.h"
#include "client/mpi/handle_table.h"
#include "client/record/process.h"

namespace ranktap::mpi::RANKTAP_MPI {
namespace {

struct Window {
  bool is_of_world;
  // By target, its world rank plus two, or zero until it is first used: to translate them all is
  // quadratic in some MPIs. Relaxed: every thread would store the same.
  std::atomic<int32_t>* targets;
};

constinit HandleTable<Window> windows;

int32_t Translate(MPI_Win window, int target) {
  const record::ErrnoKeeper keeper;
  MPI_Group group{};
  BARE(Win_get_group)(window, &group);
  const int rank = World().Translate(group, target);
  BARE(Group_free)(&group);
  return rank;
}

}  // namespace

void MeetWindow(MPI_Win window, MPI_Comm comm) {
  const record::ErrnoKeeper keeper;
  Window* known = windows.FindOrAdd(WordOf(window));
  if (known == nullptr) return;
  *known = {comm == MPI_COMM_WORLD, nullptr};
  if (int size = 0; !known->is_of_world && BARE(Comm_size)(comm, &size) == MPI_SUCCESS)
    known->targets = static_cast<std::atomic<int32_t>*>(std::calloc(size, sizeof(int32_t)));
}

void ForgetWindow(MPI_Win window) {
  if (Window* known = windows.Find(WordOf(window))) std::free(std::exchange(*known, {}).targets);
}

int32_t WorldRankOfTarget(MPI_Win window, int target) {
  const Window* known = windows.Find(WordOf(window));
  if (known != nullptr && known->is_of_world) return target;
  if (known == nullptr || known->targets == nullptr) return Translate(window, target);
  std::atomic<int32_t>& kept = known->targets[target];
  if (kept.load(std::memory_order_relaxed) == 0)
    kept.store(Translate(window, target) + 2, std::memory_order_relaxed);
  return kept.load(std::memory_order_relaxed) - 2;
}

}  // namespace ranktap::mpi::RANKTAP_MPI
