#include "client/record/spawn.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cinttypes>
#include <climits>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "client/record/pages.h"
#include "client/segment/layout.h"

namespace ranktap::record {
namespace {

struct Plan {
  char path[PATH_MAX + 64];
  char job_key[17];
  int listener;
  int error;
  char* environment[4096];
  alignas(16) char stack[64 << 10];
};

bool FindAgent(Plan& plan) {
  Dl_info library{};
  void* handle = nullptr;
  // The origin stays right even if the library's path was relative and the program has moved since.
  if (dladdr1(reinterpret_cast<void*>(&SpawnAgent), &library, &handle, RTLD_DL_LINKMAP) == 0 ||
      dlinfo(handle, RTLD_DI_ORIGIN, plan.path) != 0) {
    return false;
  }
  const size_t size = std::strlen(plan.path);
  std::snprintf(plan.path + size, sizeof plan.path - size, "/../libexec/ranktap/ranktap-agent");
  return true;
}

// The job's own libraries and preloads are not for the agent.
void CopyEnvironment(Plan& plan) {
  size_t count = 0;
  for (char** entry = environ;
       entry != nullptr && *entry != nullptr && count + 1 < std::size(plan.environment); ++entry) {
    if (std::strncmp(*entry, "LD_", 3) != 0) plan.environment[count++] = *entry;
  }
}

// Runs in a process that shares our memory but not our descriptors, and whose exit makes the agent
// an orphan. The agent must hold none of the job's pipes, or the launcher would wait for it; and
// must have its own session, or the launcher would kill it with the ranks.
int Detach(void* argument) {
  Plan& plan = *static_cast<Plan*>(argument);
  setsid();
  constexpr int kListener = segment::kListenerDescriptor;
  dup2(plan.listener, kListener);
  fcntl(kListener, F_SETFD, 0);
  if (syscall(SYS_close_range, kListener + 1, ~0U, 0) != 0) {
    for (int descriptor = kListener + 1; descriptor < 65536; ++descriptor) close(descriptor);
  }
  for (int standard = 0; standard < kListener; ++standard) {
    close(standard);
    open("/dev/null", O_RDWR);
  }
  // The rank may be bound to one core, which it needs for itself.
  cpu_set_t everywhere;
  std::memset(&everywhere, 0xff, sizeof everywhere);
  sched_setaffinity(0, sizeof everywhere, &everywhere);

  char* const arguments[] = {plan.path, plan.job_key, nullptr};
  plan.error = posix_spawn(nullptr, plan.path, nullptr, nullptr, arguments, plan.environment);
  return 0;
}

}  // namespace

int SpawnAgent(int listener, uint64_t job_key) {
  auto* plan = static_cast<Plan*>(MapPages(sizeof(Plan)));
  if (plan == nullptr) return ENOMEM;
  plan->error = ENOENT;
  plan->listener = listener;
  std::snprintf(plan->job_key, sizeof plan->job_key, "%016" PRIx64, job_key);
  if (FindAgent(*plan)) {
    plan->error = 0;  // Under Valgrind the child shares no memory, and so cannot say.
    CopyEnvironment(*plan);
    // None of the program's handlers may run on the borrowed stack. The agent inherits the mask.
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const pid_t pid = clone(Detach, std::end(plan->stack), CLONE_VM | CLONE_VFORK, plan);
    if (pid < 0) plan->error = errno;
    if (pid > 0) waitpid(pid, nullptr, __WCLONE);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }
  const int error = plan->error;
  munmap(plan, sizeof(Plan));
  return error;
}

}  // namespace ranktap::record
