#include "client/agent/gpu/helper.h"

#include <fcntl.h>
#include <glob.h>
#include <spawn.h>
#include <sys/wait.h>

#include <csignal>

#include "absl/strings/str_cat.h"
#include "client/agent/gpu/nvml.h"
#include "core/os/subprocess.h"
#include "core/text/text.h"

namespace ranktap::gpu {
namespace {

bool MayHaveGpu(const agent::Environment& environment) {
  const std::string folders = environment.Get("LD_LIBRARY_PATH");
  for (std::string_view folder : Split(folders, ":")) {
    if (access((fs::path(folder) / nvml::kLibrary).c_str(), F_OK) == 0) return true;
  }
  glob_t found{};
  const bool has_amd =
      glob("/sys/class/drm/card*/device/gpu_busy_percent", 0, nullptr, &found) == 0;
  globfree(&found);
  return has_amd || access("/dev/nvidiactl", F_OK) == 0 || access("/proc/driver/nvidia", F_OK) == 0;
}

}  // namespace

std::optional<Helper> Helper::Start(const agent::Environment& environment, absl::Time now) {
  int ends[2];
  if (!MayHaveGpu(environment) || pipe2(ends, O_CLOEXEC) != 0) return std::nullopt;
  Helper helper;
  helper.pipe_ = Descriptor(ends[0]);
  helper.heard_at_ = now;
  const Descriptor theirs(fcntl(*Descriptor(ends[1]), F_DUPFD_CLOEXEC, kPipe + 1));
  fcntl(*helper.pipe_, F_SETFL, O_NONBLOCK);
  fcntl(*helper.pipe_, F_SETPIPE_SZ, 512 << 10);
  std::vector<std::string> variables;
  for (const auto& [name, value] : environment.variables) {
    if (!name.starts_with("LD_") || name == "LD_LIBRARY_PATH")
      variables.push_back(absl::StrCat(name, "=", value));
  }
  const std::vector<std::string> command = {InstalledPrefix() / "ranktap/ranktap-gpu"};
  signal(SIGCHLD, SIG_DFL);  // A rank may have ignored it, and then no end would be seen.
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, *theirs, kPipe);
  const int error = posix_spawn(&helper.pid_, command[0].c_str(), &actions, nullptr,
                                ArgvOf(command).data(), ArgvOf(variables).data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    helper.pipe_ = Descriptor();
    helper.trouble_ =
        absl::StrCat("GPUs are not read: ", absl::ErrnoToStatus(error, command[0]).message(), ".");
  }
  return helper;
}

// One that hangs is left to, since a driver may come back.
std::vector<Reading> Helper::Take(absl::Time now) {
  std::vector<Reading> readings;
  if (!pipe_) return readings;
  Reading reading;
  while (read(*pipe_, &reading, sizeof reading) == sizeof reading) {
    reading.model.back() = reading.uuid.back() = reading.last_error.back() = '\0';
    readings.push_back(reading);
    heard_at_ = now;
  }
  if (now - heard_at_ > absl::Seconds(5))
    trouble_ =
        "The GPUs' driver gave no answer for over 5 s, so their figures leave that time out.";
  int status = 0;
  if (waitpid(pid_, &status, WNOHANG) != pid_) return readings;
  pipe_ = Descriptor();
  if (WIFSIGNALED(status)) {
    trouble_ = absl::StrCat("The process that reads the GPUs died of ",
                            SignalName(WTERMSIG(status)), ", so their figures end there.");
  } else if (status != 0) {
    trouble_ =
        WEXITSTATUS(status) == kDriverRefused
            ? "GPUs are not read: NVIDIA's library would not start. See whether `nvidia-smi` works."
            : "The process that reads the GPUs failed, so their figures end there.";
  }
  return readings;
}

}  // namespace ranktap::gpu
