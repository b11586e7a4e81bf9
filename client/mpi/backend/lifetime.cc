#include "client/mpi/backend/lifetime.h"

#include <sys/stat.h>

#include <cstring>
#include <mutex>

#include "client/mpi/abi.h"
#include "client/mpi/backend/completion.h"
#include "client/mpi/backend/tree.h"
#include "client/mpi/script.h"
#include "client/record/notice.h"

namespace ranktap::mpi::RANKTAP_MPI {

namespace {

enum class Stage : uint8_t {
  kUnopened,
  kOpening,
  kOpen,
  kBetweenSessions,
  kFinalized,  // For good: the agent has been told that the rank has finished.
};

constinit std::mutex stage_mutex;
constinit Stage stage = Stage::kUnopened;

bool IsBehindAnotherTool() {
  return std::any_of(std::begin(kFunctionNames) + 1,
                     kFunctionNames + static_cast<size_t>(Function::kDeclared), IsOverridden);
}

int CountThreads() {
  struct stat tasks {};
  return stat("/proc/self/task", &tasks) == 0 ? static_cast<int>(tasks.st_nlink) - 2 : 0;
}

void BeginMeasuring() {
  Call::Calibrate();
  if (record::Arena* arena = record::ThisArena()) {
    if (IsBehindAnotherTool()) arena->Admit(segment::kAnotherTool);
    arena->header().wildcards = {MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_PROC_NULL};
    request_table.Share(*arena, arena->header().requests, &needs_long_way);
    memberships.Share(*arena, arena->header().memberships);
  }
  CommonTypes::Prepare();
  if (record::HasAgent()) script::MeetInterpreter();
  OfferStackCopies();
  carry_mail = CarryMail;
}

void AllowForThreads() {
  if (is_thread_multiple) return;
  needs_long_way = is_thread_multiple = true;
  if (record::Arena* arena = record::ThisArena()) arena->header().threads_at_init = CountThreads();
}

void MeetCommWorld() {
  int thread_level = 0;
  BARE(Query_thread)(&thread_level);
  if (thread_level == MPI_THREAD_MULTIPLE) AllowForThreads();
  JoinTheWorld();
  Communicator::MeetTheWorld();
  // What a program spawns inherits its variables, but perhaps not its library.
  MPI_Comm parent = MPI_COMM_NULL;
  BARE(Comm_get_parent)(&parent);
  if (parent != MPI_COMM_NULL) MeetOutsiders();
  if (record::ReduceIs("mpi") && parent == MPI_COMM_NULL) PlantTree(MPI_COMM_WORLD);
}

void TellAgent() {
  char library[kLongestLibraryVersion] = "";
  int size = 0;
  BARE(Get_library_version)(library, &size);
  const World world;
  record::AfterMpiInit(world.rank(), world.size(), {library, std::strcspn(library, ",\n")});
}

// After any call that may have left nothing open.
void CloseIfLast(Stage closed) {
  const std::lock_guard lock(stage_mutex);
  if (stage != Stage::kOpen || HasCommWorld() || HasSession()) return;
  stage = closed;
  if (closed == Stage::kBetweenSessions) return record::SetBetweenSessions(true);
  SetMode(Mode::kOff);
  record::AfterMpiFinalize();
}

}  // namespace

void BeforeOpening() {
  const std::lock_guard lock(stage_mutex);
  if (stage != Stage::kUnopened) return;
  stage = Stage::kOpening;
  record::BeforeMpiInit();
}

void AfterOpening(const MPI_Session* session) {
  const record::ErrnoKeeper keeper;
  const std::lock_guard lock(stage_mutex);
  if (stage == Stage::kFinalized) {
    static constinit bool said = false;
    if (record::IsMeasured() && !std::exchange(said, true))
      record::NoticeForJob(
          "the program opened an MPI session after MPI_Finalize; what it does "
          "from there on is not measured");
    return;
  }
  session != nullptr ? AddSession(*session) : SetHasCommWorld(true);
  const Stage before = std::exchange(stage, Stage::kOpen);
  if (before == Stage::kOpening) BeginMeasuring();
  if (before != Stage::kOpen) Communicator::Prepare();
  // Each session has a thread level of its own, which the MPIs name and grant in different ways.
  if (session != nullptr) AllowForThreads();
  LearnSharedRequests(session == nullptr);
  if (session == nullptr) MeetCommWorld();
  if (before == Stage::kBetweenSessions) record::SetBetweenSessions(false);
  if (before != Stage::kOpening) return;
  TellAgent();
  SetMode(Mode::kOn);
}

void AfterFinalize() {
  SetHasCommWorld(false);
  CloseIfLast(Stage::kFinalized);
}

void AfterSessionFinalize() { CloseIfLast(Stage::kBetweenSessions); }

}  // namespace ranktap::mpi::RANKTAP_MPI
