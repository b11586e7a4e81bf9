#include "client/mpi/requests.h"

#include "client/record/pages.h"

namespace ranktap::mpi {

RequestTable::Slot* RequestTable::AddLevel(int level, int bits) {
  const size_t bytes = ((size_t{1} << bits) + kNeighbourhood) * sizeof(Slot);
  auto* ours = static_cast<Slot*>(record::MapPages(bytes));
  Slot* theirs = nullptr;
  if (ours == nullptr || levels_[level].compare_exchange_strong(theirs, ours)) return ours;
  munmap(ours, bytes);
  return theirs;
}

}  // namespace ranktap::mpi
