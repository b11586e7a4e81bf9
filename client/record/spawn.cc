#include "client/record/spawn.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cinttypes>
#include <climits>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "client/record/pages.h"
#include "client/segment/layout.h"

// clone() by the name that sanitizers leave alone. They would take it for a fork.
extern "C" int __clone(int (*function)(void*), void* stack, int flags, void* argument, ...);

namespace ranktap::record {
namespace {

struct Plan {
  char path[PATH_MAX + 64];
  char job_key[17];
  int listener;
  int error;
  char* environment[4096];
  cpu_set_t everywhere;
  alignas(16) char stacks[2][32 << 10];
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

// These two run in processes that share our memory but not our descriptors. They call the kernel
// directly, since a sanitizer's wrappers would note what they do as the rank's own doing.

[[gnu::no_sanitize_thread, gnu::no_sanitize_address]] int BecomeAgent(void* argument) {
  Plan& plan = *static_cast<Plan*>(argument);
  char* const arguments[] = {plan.path, plan.job_key, nullptr};
  syscall(SYS_execve, plan.path, arguments, plan.environment);
  plan.error = errno;
  return 0;
}

// Its exit makes the agent an orphan. The agent must hold none of the job's pipes, or the launcher
// would wait for it; and must have its own session, or the launcher would kill it with the ranks.
[[gnu::no_sanitize_thread, gnu::no_sanitize_address]] int Detach(void* argument) {
  Plan& plan = *static_cast<Plan*>(argument);
  syscall(SYS_setsid);
  constexpr int kListener = segment::kListenerDescriptor;
  syscall(SYS_dup3, plan.listener, kListener, 0);
  syscall(SYS_fcntl, kListener, F_SETFD, 0);
  if (syscall(SYS_close_range, kListener + 1, ~0U, 0) != 0) {
    for (int descriptor = kListener + 1; descriptor < 65536; ++descriptor)
      syscall(SYS_close, descriptor);
  }
  for (int standard = 0; standard < kListener; ++standard) {
    syscall(SYS_close, standard);
    syscall(SYS_openat, AT_FDCWD, "/dev/null", O_RDWR);
  }
  // The rank may be bound to one core, which it needs for itself.
  syscall(SYS_sched_setaffinity, 0, sizeof plan.everywhere, &plan.everywhere);
  if (__clone(BecomeAgent, plan.stacks[1] + sizeof plan.stacks[1], CLONE_VM | CLONE_VFORK | SIGCHLD,
              &plan) < 0)
    plan.error = errno;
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
    std::memset(&plan->everywhere, 0xff, sizeof plan->everywhere);
    // None of the program's handlers may run on the borrowed stack. The agent inherits the mask.
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const pid_t pid = __clone(Detach, std::end(plan->stacks[0]), CLONE_VM | CLONE_VFORK, plan);
    if (pid < 0) plan->error = errno;
    if (pid > 0) waitpid(pid, nullptr, __WCLONE);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }
  const int error = plan->error;
  munmap(plan, sizeof(Plan));
  return error;
}

}  // namespace ranktap::record
