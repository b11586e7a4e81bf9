#include "client/mpi/backend/combine.h"

#include <climits>

#include "client/record/pages.h"

namespace ranktap::mpi::RANKTAP_MPI {
namespace {

void SendPart(Combiner& combiner, int peer, MPI_Comm comm) {
  const std::string_view bytes = combiner.Bytes();
  BARE(Send)
  (bytes.data(), bytes.size() <= INT_MAX ? static_cast<int>(bytes.size()) : 0, MPI_BYTE, peer, 0,
   comm);
}

// Without room for it the message is cut off, which fails but does take it.
void ReceivePart(Combiner& combiner, int peer, MPI_Comm comm, bool is_whole) {
  MPI_Status status{};
  BARE(Probe)(peer, 0, comm, &status);
  const size_t size = BytesIn(status);
  char* bytes = static_cast<char*>(record::MapPages(size));
  const int error = BARE(Recv)(bytes, bytes == nullptr ? 0 : static_cast<int>(size), MPI_BYTE, peer,
                               0, comm, &status);
  combiner.Take({bytes, bytes != nullptr && error == MPI_SUCCESS ? size : 0}, is_whole);
  if (bytes != nullptr) munmap(bytes, size);
}

}  // namespace

bool Combine(MPI_Comm comm, Combiner& combiner) {
  if (!IsIntracommunicator(comm)) return false;
  const record::ErrnoKeeper keeper;
  int rank = 0;
  int size = 0;
  BARE(Comm_rank)(comm, &rank);
  BARE(Comm_size)(comm, &size);
  combiner.Start(rank);
  // A duplicate would run the program's attribute callbacks.
  MPI_Group group{};
  MPI_Comm ours = MPI_COMM_NULL;
  BARE(Comm_group)(comm, &group);
  BARE(Comm_create)(comm, group, &ours);
  BARE(Group_free)(&group);
  if (ours == MPI_COMM_NULL) return false;
  BARE(Comm_set_errhandler)(ours, MPI_ERRORS_RETURN);

  int step = 1;
  for (; step < size && (rank & step) == 0; step *= 2) {
    if (rank + step < size) ReceivePart(combiner, rank + step, ours, false);
  }
  if (rank != 0) {
    SendPart(combiner, rank - step, ours);
    ReceivePart(combiner, rank - step, ours, true);
  }
  while ((step /= 2) > 0) {
    if (rank + step < size) SendPart(combiner, rank + step, ours);
  }
  BARE(Comm_free)(&ours);
  return true;
}

}  // namespace ranktap::mpi::RANKTAP_MPI
