#include "client/record/launcher.h"

#include <fcntl.h>
#include <link.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "client/record/launch_variables.h"
#include "client/segment/clock.h"
#include "core/model/hash.h"
#include "core/os/descriptor.h"
#include "core/os/variables.h"

namespace ranktap::record {
namespace {

const char* Own(const char* name) { return std::getenv(name); }

bool HasMpiLibrary() {
  const auto is_mpi = [](dl_phdr_info* module, size_t /*size*/, void* /*unused*/) {
    return std::strstr(module->dlpi_name, "/libmpi") != nullptr ? 1 : 0;
  };
  return dl_iterate_phdr(is_mpi, nullptr) != 0;
}

template <size_t kSize>
std::string_view ReadProcessFile(pid_t pid, const char* name, char (&buffer)[kSize]) {
  std::snprintf(buffer, kSize, "/proc/%d/%s", pid, name);
  const Descriptor file(open(buffer, O_RDONLY | O_CLOEXEC));
  const ssize_t size = std::max<ssize_t>(read(*file, buffer, kSize - 1), 0);
  buffer[size] = '\0';
  return {buffer, static_cast<size_t>(size)};
}

// If the process is a proxy of MPICH's Hydra, a hash of its mpiexec's host and port; else zero.
uint64_t HydraControlPort(pid_t pid) {
  char buffer[4096];
  const std::string_view words = ReadProcessFile(pid, "cmdline", buffer);
  constexpr std::string_view kFlag("--control-port\0", 15);
  const size_t at = words.find(kFlag);
  return at == std::string_view::npos ? 0 : Hash(buffer + at + kFlag.size());
}

// Ports are reused, so this is for when the proxy cannot be asked.
uint64_t HydraKeyFromAncestors() {
  for (pid_t pid = getppid(); pid > 1; pid = ParentOf(pid)) {
    if (const uint64_t key = HydraControlPort(pid); key != 0) return key;
  }
  return 0;
}

// Hydra puts no job id in the environment, but its proxy answers PMI's question for one. The same
// question breaks a job under srun, so the other end has to be seen to be Hydra.
uint64_t HydraKey() {
  if (std::getenv("PMI_PORT") != nullptr) return HydraKeyFromAncestors();
  const char* number = std::getenv("PMI_FD");
  const int connection = number == nullptr ? -1 : std::atoi(number);
  ucred proxy{};
  socklen_t size = sizeof proxy;
  if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &proxy, &size) != 0) return 0;
  const uint64_t port = HydraControlPort(proxy.pid);
  constexpr std::string_view kQuestion = "cmd=get_my_kvsname\n";
  if (port == 0 || send(connection, kQuestion.data(), kQuestion.size(), MSG_NOSIGNAL) < 0)
    return port;
  // No time limit: an answer left unread would be taken by MPI_Init, which needs the proxy anyway.
  uint64_t key = port;
  for (char byte = 0; byte != '\n';) {
    pollfd readable{connection, POLLIN, 0};
    poll(&readable, 1, -1);
    const ssize_t got = recv(connection, &byte, 1, MSG_DONTWAIT);
    if (got == 1) key = Mix(key, byte);
    if (got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR)) break;
  }
  return key;
}

}  // namespace

pid_t ParentOf(pid_t pid) {
  char buffer[512];
  ReadProcessFile(pid, "stat", buffer);
  const char* after_name = std::strrchr(buffer, ')');  // ") S PARENT ..."
  return after_name == nullptr ? 0 : std::atoi(after_name + 3);
}

int LauncherRank() { return LauncherRankIn(Own, getpid()); }

uint64_t JobKey() {
  // Under `srun --pty gdb`, the first rank looks like a command of a shell.
  if (InheritedRankIn(Own) < 0) return ProcessKey();
  uint64_t key = HydraKey();
  if (key == 0) key = LaunchKeyIn(Own);
  return key == 0 ? ProcessKey() : Mix(key, HashOfVariables(Own, {kRunIdVariable}));
}

// What a task's script starts one after another cannot be told apart, so only the task counts.
std::optional<Task> ThisTask() {
  if (IsWorkerIn(Own, getpid()))
    return HasMpiLibrary() ? std::nullopt
                           : std::optional(Task{
                                 FirstNumber(Own, {"RANK"}), FirstNumber(Own, {"WORLD_SIZE"}),
                                 Mix(WorkersKeyIn(Own), HashOfVariables(Own, {kRunIdVariable}))});
  const int rank = LauncherRank();
  const int ranks = FirstNumber(Own, {"SLURM_STEP_NUM_TASKS"});
  if (rank < 0 || rank >= ranks || FirstNumber(Own, {"SLURM_TASK_PID"}) != getpid() ||
      HasMpiLibrary())
    return std::nullopt;
  return Task{rank, ranks, JobKey()};
}

uint64_t ProcessKey() {
  utsname names{};
  uname(&names);
  return Mix(Mix(Hash(names.nodename), getpid()), segment::MonotonicNanoseconds());
}

}  // namespace ranktap::record
