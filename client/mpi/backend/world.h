// Which ways into MPI are open, and the group of all the job's ranks. A program opens MPI with
// MPI_Init, which gives it MPI_COMM_WORLD, or with any number of sessions, which do not. The calls
// in lifetime.h keep this up to date, and whatever needs a rank's number in the world reads it.

#pragma once

#include <mutex>
#include <span>

#include "client/mpi/backend/library.h"

namespace ranktap::mpi::RANKTAP_MPI {

void SetHasCommWorld(bool has_it);
bool HasCommWorld();

void AddSession(MPI_Session session);
// Before it is finalized. False if it was not known.
bool RemoveSession(MPI_Session session);
bool HasSession();

// The group is borrowed from MPI_COMM_WORLD or an open session, and only for as long as this lives:
// MPICH refuses to finalize a session whose groups are in use. The standard does not let groups of
// two sessions meet, but Open MPI and MPICH both translate and compare them.
class World {
 public:
  World();
  World(const World&) = delete;
  ~World();

  int rank() const;
  int size() const;

  // Whether the group has all ranks, in their order.
  bool Is(MPI_Group group) const;
  // Puts the world's numbers for those members of the group in `numbers`: -1 for one of another
  // world, and for all while the last session is being finalized.
  void Translate(MPI_Group group, std::span<const int> members, int* numbers) const;
  int Translate(MPI_Group group, int member) const;

 private:
  std::lock_guard<std::mutex> lock_;
  MPI_Group group_{};
};

}  // namespace ranktap::mpi::RANKTAP_MPI
