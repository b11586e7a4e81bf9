#include "client/record/process.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <mutex>
#include <new>
#include <optional>

#include "client/record/agent_link.h"
#include "client/record/hardware.h"
#include "client/record/launcher.h"
#include "client/record/notice.h"
#include "client/record/pages.h"
#include "client/segment/observer.h"

namespace ranktap::record {
namespace {

using segment::Phase;
using segment::Request;

// Constant-initialised and never destroyed, so that it serves other libraries' constructors and
// destructors too.
constinit struct {
  std::optional<Arena> arena;
  std::optional<ProcessState> process_state;
  int memfd = -1;
  bool awaits_agent = false;
  ino_t memfd_inode = 0;
  AgentLink agent;
  bool forked = false;
  pthread_key_t slot_key = 0;
  std::mutex slots_mutex;
  Recorder* free_slots = nullptr;  // A thread that ends leaves its recorder to the next.
} process;

// With glibc's own function, the library could not be loaded in a container of CentOS 7.
int MakeMemfd(const char* name, unsigned flags) {
  return static_cast<int>(syscall(SYS_memfd_create, name, flags));
}

// Null, with a notice, if it cannot be had.
void* MapSharedSegment() {
  // A memfd is a file, and to grow one past the limit is a fatal signal.
  rlimit file_size{};
  if (getrlimit(RLIMIT_FSIZE, &file_size) == 0 && file_size.rlim_cur < segment::kBytes) {
    NoticeForJob(
        "the job is not measured: it needs a file size limit (ulimit -f) of 32 MiB or more");
    return nullptr;
  }
  const int memfd = MakeMemfd(segment::kSegmentName, MFD_CLOEXEC | MFD_ALLOW_SEALING);
  struct stat status {};
  void* memory = MAP_FAILED;
  if (ftruncate(memfd, segment::kBytes) == 0 && fstat(memfd, &status) == 0 &&
      fcntl(memfd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0) {
    memory = mmap(nullptr, segment::kBytes, PROT_READ | PROT_WRITE, MAP_SHARED, memfd, 0);
  }
  if (memory == MAP_FAILED) {
    NoticeForJob("the job is not measured: its ranks cannot get 32 MiB of shared address space");
    close(memfd);
    return nullptr;
  }
  madvise(memory, segment::kBytes, MADV_DONTDUMP);
  process.memfd = memfd;
  process.awaits_agent = true;
  process.memfd_inode = status.st_ino;
  return memory;
}

// Since the segment was made, the program may have closed the descriptor and reused its number.
bool HoldsMemfd() {
  struct stat status {};
  return fstat(process.memfd, &status) == 0 && status.st_ino == process.memfd_inode;
}

void Attach(uint64_t job_key) {
  process.awaits_agent = false;
  if (!HoldsMemfd()) return;
  if (const int error = process.agent.Attach(job_key, process.memfd); error != 0) {
    Notice("this node is not measured: cannot start ranktap-agent: %s", std::strerror(error));
  }
}

// See client/segment/observer.h.
void CloseMemfd() {
  const ErrnoKeeper keeper;
  if (HoldsMemfd()) close(process.memfd);
  if (std::exchange(process.memfd, -1) >= 0 && process.agent.attached()) DismissObserver();
}

void AttachForGood(uint64_t job_key) {
  Attach(job_key);
  CloseMemfd();
}

// Tasks without MPI are one job, and a process that no launcher started is a job by itself. Any
// other waits to see if it is a rank.
void AttachUnlessMpiMayCome() {
  if (const std::optional<Task> task = ThisTask()) {
    process.arena->header().rank = task->rank;
    process.arena->header().ranks = task->ranks;
    AttachForGood(task->job_key);
  } else if (LauncherRank() < 0) {
    AttachForGood(ProcessKey());
  }
}

void FreeSlot(void* left) {
  t_recorder = nullptr;
  if (process.forked) return;
  auto* slot = static_cast<Recorder*>(left);
  slot->regions.EndAll();
  StopHardwareCounters();
  // The main thread's figures are the rank's vitals, and must not mix with a successor's.
  if (slot->thread() == process.arena->header().main_thread) return;
  const std::lock_guard lock(process.slots_mutex);
  slot->next_free = std::exchange(process.free_slots, slot);
}

void Start() {
  is_switched_off = IsDisabled();
  if (is_switched_off) return;
  const ErrnoKeeper keeper;
  void* memory = IsMeasured() ? MapSharedSegment() : nullptr;
  if (memory == nullptr) memory = MapPages(segment::kBytes);
  if (memory == nullptr || pthread_key_create(&process.slot_key, FreeSlot) != 0) return;
  pthread_atfork(nullptr, nullptr, [] {
    process.forked = true;
    t_recorder = nullptr;
  });

  const bool uses_counter = arch::HasSteadyTicks();
  Arena& arena = process.arena.emplace(memory, segment::Clock::Of(uses_counter));
  process.process_state.emplace(arena).GaugesOf(0).Add(GaugesOfRun());
  segment::Header& header = arena.header();
  header.uses_counter = uses_counter ? 1 : 0;
  header.origin = segment::Instant::Now(arena.clock());
  const Descriptor arguments(open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC));
  if (read(*arguments, header.program, sizeof header.program) < 0) header.program[0] = '\0';
}

// While a handler runs, the kernel blocks its signal. Any other mask tells nothing.
int SignalBeingHandled() {
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  int only = 0;
  for (int signal = 1; signal <= SIGSYS; ++signal) {
    if (sigismember(&blocked, signal) == 1 && std::exchange(only, signal) != 0) return 0;
  }
  struct sigaction action {};
  const bool has_handler = only != 0 && sigaction(only, nullptr, &action) == 0 &&
                           action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
  return has_handler ? only : 0;
}

void Enter(Phase phase, Request request) {
  if (ThisArena() == nullptr) return;
  process.arena->header().phase.store(phase, std::memory_order_release);
  process.agent.Tell(request);
}

[[gnu::destructor]] void Stop() {
  if (!process.arena || process.forked) return;
  segment::Header& header = process.arena->header();
  if (t_recorder != nullptr) t_recorder->regions.ReadGaugesAtExit();
  if (header.phase != Phase::kAborting) header.handled_signal = SignalBeingHandled();
  header.stopped_at = process.arena->clock().Now();
  if (process.awaits_agent) AttachForGood(ProcessKey());
  process.agent.Tell(Request::kSave);
}

}  // namespace

Recorder* AdoptThread() {
  Arena* arena = ThisArena();
  if (arena == nullptr || (arena->header().caveats & segment::kOutOfMemory) != 0) return nullptr;
  const ErrnoKeeper keeper;
  const std::lock_guard lock(process.slots_mutex);
  Recorder* slot = process.free_slots;
  if (slot != nullptr) process.free_slots = slot->next_free;
  if (slot == nullptr) slot = Recorder::Make(*process.process_state);
  if (slot == nullptr) return nullptr;
  t_recorder = slot;
  t_recorder->Resume();
  segment::Offset nobody = 0;
  if (syscall(SYS_gettid) == getpid())
    arena->header().main_thread.compare_exchange_strong(nobody, slot->thread());
  pthread_setspecific(process.slot_key, slot);
  if (process.awaits_agent) AttachUnlessMpiMayCome();
  return t_recorder;
}

Arena* ThisArena() {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, Start);
  return process.arena && !process.forked ? &*process.arena : nullptr;
}

ProcessState* ThisProcessState() {
  return ThisArena() == nullptr ? nullptr : &*process.process_state;
}

bool HasAgent() { return ThisArena() != nullptr && process.agent.attached(); }

void BeforeMpiInit() {
  if (ThisArena() == nullptr) return;
  const ErrnoKeeper keeper;
  const std::lock_guard lock(process.slots_mutex);
  process.arena->header().phase = Phase::kInitializing;
  if (process.awaits_agent) Attach(JobKey());
}

void AfterMpiInit(int rank, int ranks, std::string_view mpi_library) {
  if (ThisRecorder() == nullptr) return;
  segment::Header& header = process.arena->header();
  header.rank = rank;
  header.ranks = ranks;
  header.main_thread = t_recorder->thread();
  header.main_thread_id = static_cast<int32_t>(syscall(SYS_gettid));
  mpi_library.copy(header.mpi_library, sizeof header.mpi_library - 1);
  Enter(Phase::kInitialized, Request::kLook);
  CloseMemfd();
}

void MarkUncounted() {
  const ErrnoKeeper keeper;
  const Descriptor memfd(MakeMemfd(segment::kUncountedName, MFD_CLOEXEC));
  static_cast<void>(mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE, *memfd, 0));
}

void BeforeMpiAbort(int code) {
  if (ThisArena() == nullptr) return;
  process.arena->header().abort_code = code;
  process.arena->header().handled_signal = SignalBeingHandled();
  Enter(Phase::kAborting, Request::kSave);
}

void SetBetweenSessions(bool is_between) {
  if (ThisArena() != nullptr)
    process.arena->header().phase = is_between ? Phase::kBetweenSessions : Phase::kInitialized;
}

void AfterMpiFinalize() { Enter(Phase::kFinalized, Request::kSave); }

}  // namespace ranktap::record
