#include "client/mpi/reduce.h"

#include <strings.h>

#include <cstdlib>
#include <cstring>

#include "client/mpi/backend.h"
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
  const auto* backend = ranktap::mpi::backend.load();
  return backend != nullptr && backend->plant_tree(comm) ? RANKTAP_OK : RANKTAP_BAD_COMMUNICATOR;
}
