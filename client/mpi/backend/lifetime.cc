#include "client/mpi/backend/lifetime.h"

#include <sys/stat.h>

#include <cstring>

#include "client/mpi/backend/completion.h"
#include "client/mpi/backend/tree.h"

namespace ranktap::mpi::RANKTAP_MPI {

namespace {

bool IsBehindAnotherTool() {
  return std::any_of(std::begin(kFunctionNames) + 1,
                     kFunctionNames + static_cast<size_t>(Function::kDeclared), IsOverridden);
}

int CountThreads() {
  const record::ErrnoKeeper keeper;
  struct stat tasks {};
  return stat("/proc/self/task", &tasks) == 0 ? static_cast<int>(tasks.st_nlink) - 2 : 0;
}

}  // namespace

void OnInitialized() {
  int rank = 0;
  int ranks = 0;
  int thread_level = 0;
  int size = 0;
  char library[MPI_MAX_LIBRARY_VERSION_STRING] = "";
  BARE(Comm_rank)(MPI_COMM_WORLD, &rank);
  BARE(Comm_size)(MPI_COMM_WORLD, &ranks);
  BARE(Query_thread)(&thread_level);
  BARE(Get_library_version)(library, &size);
  needs_long_way = is_thread_multiple = thread_level == MPI_THREAD_MULTIPLE;
  Call::Calibrate();
  if (record::Arena* arena = record::ThisArena()) {
    if (IsBehindAnotherTool()) arena->Admit(segment::kAnotherTool);
    arena->header().wildcards = {MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_PROC_NULL};
    if (is_thread_multiple) arena->header().threads_at_init = CountThreads();
    request_table.Share(*arena, arena->header().requests, &needs_long_way);
    memberships.Share(*arena, arena->header().memberships);
  }
  JoinTheWorld();
  PrepareLibrary();
  CommonTypes::Prepare();
  Communicator::Prepare();
  carry_mail = CarryMail;
  // What a program spawns inherits its variables, but perhaps not its library.
  MPI_Comm parent = MPI_COMM_NULL;
  BARE(Comm_get_parent)(&parent);
  if (parent != MPI_COMM_NULL) MeetOutsiders();
  if (record::ReduceIs("mpi") && parent == MPI_COMM_NULL) PlantTree(MPI_COMM_WORLD);
  record::AfterMpiInit(rank, ranks, {library, std::strcspn(library, ",\n")});
  SetMode(Mode::kOn);
}

}  // namespace ranktap::mpi::RANKTAP_MPI
