#include "client/mpi/reduce.h"

#include <strings.h>

#include <cstdlib>
#include <cstring>
#pragma GCC visibility push(default)
#include "ranktap.h"
#pragma GCC visibility pop

namespace ranktap::mpi {

bool ReduceIs(std::string_view way) {
  constexpr char kSpace[] = " \t\r\n";
  const char* text = std::getenv("RANKTAP_REDUCE");
  if (text == nullptr) return false;
  text += std::strspn(text, kSpace);
  return std::strcspn(text, kSpace) == way.size() && strncasecmp(text, way.data(), way.size()) == 0;
}

}  // namespace ranktap::mpi

int ranktap_reduce_over_fortran(int comm) {
  const auto plant = ranktap::mpi::plant_tree.load();
  return plant != nullptr && plant(comm) ? RANKTAP_OK : RANKTAP_BAD_COMMUNICATOR;
}
